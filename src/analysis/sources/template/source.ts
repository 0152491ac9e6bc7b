import type { Origin } from '../../lake-set';
import type { RepeatedKey } from '../common/json-text';

/** A parsed CloudFormation template, with what its cloud assembly says about it. */
export interface TemplateSource {
  readonly kind: 'template';
  readonly file: string;
  /** What placeholders and origins call the stack. In a cloud assembly, its construct path. */
  readonly name: string;
  readonly template: unknown;
  /** The name that it deploys under, where that is known. */
  readonly stackName?: string;
  readonly account?: string;
  readonly region?: string;
  /** Its Stage, if that has a `DataLake` of its own. */
  readonly lakeStage?: { readonly name: string; readonly folder: string };
  readonly parameters?: ReadonlyMap<string, string>;
  /** Whether it is part of an assembly so large that equal parts of it are kept only once. */
  readonly isLarge?: boolean;
  /** The line of the file on which a resource starts. */
  readonly lineOf?: (logicalId: string) => number | undefined;
  readonly repeatedKeys?: () => readonly RepeatedKey[];
  /** The construct that declared a resource. */
  readonly constructOf?: (logicalId: string) => ResourceConstruct | undefined;
  /**
   * The template of an AWS::CloudFormation::Stack resource, given its TemplateURL. Undefined when it is not at hand.
   */
  readonly nested?: (logicalId: string, url: string) => TemplateSource | undefined;
  /** The parsed statements file of a provider resource, given its S3 key. Undefined when it is not at hand. */
  readonly asset?: (key: string) => unknown;
}

export interface ResourceConstruct {
  readonly path?: string;
  /** Construct paths, and the positions of the statements that each declared. */
  readonly origins?: Readonly<Record<string, readonly (number | string)[]>>;
  /** The ids of the rules that are acknowledged on each construct of its stack, by path. */
  readonly acknowledged?: ReadonlyMap<string, readonly string[]>;
}

/** Fills in what a source leaves open. */
export interface ReadOptions {
  readonly account?: string;
  readonly region?: string;
  /** By `Key`, or by `Stack:Key` for one stack. */
  readonly parameters?: ReadonlyMap<string, string>;
  /** Decides conditions that the sources leave open. */
  readonly assumptions?: ReadonlyMap<string, string>;
}

/** Something for which a template would not deploy. */
export interface Flaw {
  /** Such as `Resources.Grant.Properties.Permissions`. */
  readonly path: string;
  /** The path and what is wrong there. */
  readonly description: string;
  readonly origin: Origin;
}

/** A resource of any type that a template makes, or may make. Its values are resolved when they are asked for. */
export interface Resource {
  readonly type: string;
  readonly logicalId: string;
  readonly origin: Origin;
  readonly line?: number;
  readonly declaration?: ResourceConstruct;
  readonly account: string;
  readonly region: string;
  /** False when it has a condition that could not be decided. */
  readonly certain: boolean;
  readonly deletionPolicy?: string;
  /** The logical ids of its stack that it waits for directly: by DependsOn, Ref, Fn::GetAtt or Fn::Sub. */
  readonly dependsOn: readonly string[];
  /** As written. */
  readonly definition: Readonly<Record<string, any>>;
  /**
   * With intrinsic functions resolved. What is not known, be it a string, a list or an object, is a `${...}` string.
   */
  readonly properties: Readonly<Record<string, any>>;
  /** One property, such as `get('TableInput', 'Name')`, without resolving the others. */
  get(...path: string[]): unknown;
  /** Resolves any expression as its stack would. */
  resolve(expression: unknown): unknown;
  /** What `Ref` gives. */
  ref(): string;
  /** What `Fn::GetAtt` gives, such as the `Arn` by which grants name a role. */
  attribute(name: string): string;
}
