export type Format = 'text' | 'json' | 'csv' | 'markdown' | 'sarif';

export interface Option {
  /** What the help calls its value, such as `DB.TABLE`. Absent for a switch. */
  readonly value?: string;
  readonly repeatable?: boolean;
  readonly short?: string;
  readonly help: string;
}

export type Options = Readonly<Record<string, Option>>;

export interface Arguments {
  readonly positionals: readonly string[];
  readonly format: Format;
  value(option: string): string | undefined;
  values(option: string): readonly string[];
  flag(option: string): boolean;
}

/** Where a run writes. Tests pass their own. */
export interface Io {
  /** Whether a person is watching standard error. */
  readonly interactive?: boolean;
  /** The width of the terminal that shows standard output. */
  readonly width?: number;
  stdout(text: string): void | Promise<void>;
  /** For progress and notes, which stay out of `-o FILE` and pipes. */
  stderr(text: string): void;
}

export interface Result {
  /** The whole text, or its pieces, which are written as they are made. */
  readonly output: string | Iterable<string>;
  /** Exit with 1. */
  readonly finding?: boolean;
}

export interface Command {
  /** What follows the command's name, such as `[SOURCE...]`. */
  readonly usage: string;
  /** The help's text below the summary. */
  readonly details?: string;
  /** Besides --format, --output and --help. */
  readonly options: Options;
  /** The first is the default. Absent when there is no choice. */
  readonly formats?: readonly Format[];
  /** Throws an `InputError` for bad input, which exits with 2. */
  run(args: Arguments, io: Io): Result | Promise<Result>;
}
