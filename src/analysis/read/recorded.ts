import type { RecordedSource } from './source';

/** Returns a source if the parsed file is of its kind. */
type Recognizer = (document: Readonly<Record<string, unknown>>, file: string) => RecordedSource | undefined;

/** The kinds of file, other than templates, that are sources. */
export const RECOGNIZERS: readonly Recognizer[] = [];
