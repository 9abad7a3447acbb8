import path from 'node:path';
import type { EngineKind } from '../../engine/locate.ts';
import type { Entries, Value } from '../../hcl/values/value.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import type { SourceFile } from '../../support/source.ts';
import type { Entry } from './entry.ts';
import type { Items } from './items.ts';
import type { Move } from './moves.ts';

/** One hand-edited folder. Paths are absolute unless they say otherwise. */
export interface Place {
  readonly env: string;
  /** Where `env.hcl` goes. */
  readonly envDir: string;
  readonly dir: string;
  readonly unitDir: string;
  /** One root module serves every environment. It is the set's module, and its files and states stay in it. */
  readonly sharesDir?: boolean;
}

/** What tells one original from the others. */
export const originOf = ({ dir, unitDir, sharesDir }: Place): string => (sharesDir ? unitDir : dir);

export interface State {
  /** The backend's type, or `cloud`. */
  readonly type: string;
  /** Complete. For a local backend, `path` and `workspace_dir` are absolute. */
  readonly settings: Entries;
  /** The block stays in the unit's code, as `remote_state` cannot express it. */
  readonly inCode?: boolean;
  /** Partial configuration, in the order that `init` gets it. */
  readonly partial: readonly string[];
  /** A private file of partial configuration, whose settings must not be written anywhere else. */
  readonly secret?: { readonly file: string; readonly names: readonly string[] };
  readonly workspace?: string;
  /** The names of settings that the last `init` was given, and that we were not. */
  readonly onlyInInit?: readonly string[];
}

export interface Input {
  readonly code: string;
  /** Absent when it is only known at run time. */
  readonly value?: Value;
  /** Comments that go above it and beside it. */
  readonly lead?: string;
  readonly trail?: string;
}

export type KnownInput = Input & { readonly value: Value };

export interface VarsFile {
  readonly name: string;
  readonly inputs: ReadonlyMap<string, KnownInput>;
  /** It has to stay a file. */
  readonly kept: boolean;
}

export interface Dependency {
  readonly name: string;
  readonly unitDir: string;
  /** Code by output. With none, the dependency only orders the units. */
  readonly mocks: ReadonlyMap<string, string>;
}

/** A folder's content, or with `--split` the part of it that becomes one unit. */
export interface EnvCopy extends Place {
  /** The code, with its relative paths as the new module needs them. */
  readonly sources: readonly SourceFile[];
  readonly items: Items;
  /** The files that the engine loads by itself, and with `sharesDir` the `varFiles` too, weakest first. */
  readonly tfvars: readonly VarsFile[];
  /** From `--var-file`. */
  readonly varFiles: readonly string[];
  /** Every other file that goes with the code, relative to `dir`. */
  readonly files: readonly string[];
  readonly state: State;
  /** Where the new unit keeps the state. */
  readonly newState: State;
  /** Inputs that only Terragrunt can compute. */
  readonly wiring: ReadonlyMap<string, string>;
  readonly dependencies: readonly Dependency[];
  /** What the code reads outside its folder. */
  readonly reach: readonly string[];
  /** The local modules that it calls at any depth, and the hidden files that it reads, outside its folder. */
  readonly outside?: { readonly modules: readonly string[]; readonly hidden: readonly string[] };
  /** The files that a run writes. */
  readonly products?: readonly string[];
  /** The engine that the team runs it with, where anything tells. */
  readonly engine?: EngineKind;
  /** The blocks that were named after the environment. `items` has them under their new addresses. */
  readonly renames?: readonly Move[];
  /** The override files among `files` that those renames change, with their new text. */
  readonly renamedOverrides?: readonly SourceFile[];
  /** The `moved` blocks that the migration adds for it, in order. The plan proof accepts these and no others. */
  readonly moves?: readonly Move[];
  /** In a part: the module calls whose state it takes. The part that has none takes the rest. */
  readonly addresses?: readonly string[];
  /** In a part: the outputs that other parts read, each with the expression that it stands for. */
  readonly exports?: ReadonlyMap<string, string>;
}

export interface CopySet {
  readonly name: string;
  readonly moduleDir: string;
  readonly copies: readonly EnvCopy[];
  /** Names for the new variables, by the key of their claim. */
  readonly names?: ReadonlyMap<string, string>;
  /** For a block that loses the environment's name: the address that the user chose, by its usual one. */
  readonly addresses?: ReadonlyMap<string, Entry>;
  /** It is not split, though other sets may be. */
  readonly staysWhole?: boolean;
}

export const isSharedRoot = ({ copies }: CopySet): boolean => copies.some(({ sharesDir }) => sharesDir);

/** One row of the table of differences, with a cell for each copy. */
export interface Drift {
  readonly subject: string;
  readonly cells: readonly string[];
  readonly becomes: string;
}

/** What a path will hold. A file to copy is read only when it is written, so that state is never stale. */
export type Content = { readonly text: string } | { readonly from: string } | { readonly link: string };

/** By absolute path. `undefined` removes the file. */
export type Changes = Map<string, Content | undefined>;

/** Tells a person something that they have to know or do. */
export type Remark = (message: string) => void;

const SAMPLE = /[._-](example|sample|template|dist)(?=\.|$)/;

/** `terraform.tfvars` for `terraform.tfvars.example`. Undefined for a file that is no sample of settings. */
export const sampledBy = (name: string): string | undefined =>
  SAMPLE.test(name) && /\.(tfvars|tfbackend)|^backend/.test(name) ? name.replace(SAMPLE, '') : undefined;

/** Where a file is after the migration, if it goes with its unit or lies outside the folder. */
export const afterMove = ({ dir, unitDir, sharesDir }: Place, file: string): string =>
  !sharesDir && isWithin(dir, file) ? path.join(unitDir, path.relative(dir, file)) : file;

/** The files whose values become inputs. */
export const foldedVarFiles = ({ dir, tfvars }: EnvCopy): string[] =>
  tfvars.filter(({ kept }) => !kept).map(({ name }) => path.join(dir, name));

/** The files of partial configuration. A `KEY=VALUE` among the entries gives a path at which there is none. */
export const backendFilesOf = ({ dir, state }: EnvCopy): string[] =>
  state.partial.map((entry) => path.resolve(dir, entry));

/** Those whose settings the configs now hold. Left in place, they would mislead whoever edits them. */
export const foldedBackendFiles = (copy: EnvCopy): string[] =>
  backendFilesOf(copy).filter((file) => file !== copy.state.secret?.file && !copy.varFiles.includes(file));

/** Paths for a message. */
export const listed = (root: string, paths: Iterable<string>): string =>
  [...paths].map((each) => relativePath(root, each)).join(', ');
