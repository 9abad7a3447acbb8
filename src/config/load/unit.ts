import path from 'node:path';
import type { FunctionCall } from '../../hcl/eval/scope.ts';
import { SecretsSeen } from '../../hcl/values/secrets.ts';
import type { Entries, Marks, Value } from '../../hcl/values/value.ts';
import { Diagnostic, type Note, orElse, type Problem } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { remember } from '../../support/memo.ts';
import { concealer } from '../../support/secrets/secrets.ts';
import type { SourceRange } from '../../support/source.ts';
import { settle } from '../../support/suspend.ts';
import { Credentials } from '../credentials/credentials.ts';
import type { Warning } from '../schema/leniency.ts';
import type { Section } from '../schema/section.ts';
import { ConfigFile, type FileOrigin } from './config-file.ts';
import type { UnitContext } from './context.ts';
import type { ConfigLoader } from './loader.ts';
import { RevisedInputs } from '../schema/revised-inputs.ts';

/** Another unit, and the place that names it. */
export interface Target {
  readonly configPath: string;
  readonly range: SourceRange;
}

/** A pattern whose files a config lists. */
interface GlobRead {
  readonly folder: string;
  readonly pattern: string;
  /** Set by `mark_glob_as_read`, whose rules are not those of `fileset`. Takes a path from the folder. */
  readonly matches?: (name: string) => boolean;
}

/** One evaluation of a unit's config. It shares with other units only what cannot differ between them. */
export class UnitConfig {
  readonly dir: string;
  readonly file: ConfigFile;
  /** Every config file evaluated so far, apart from the unit's own. */
  readonly opened = new Map<string, ConfigFile>();
  readonly filesRead = new Set<string>();
  readonly globsRead: GlobRead[] = [];
  /** The units whose outputs have been asked for so far. */
  readonly outputsRead: Target[] = [];
  /** What `warn` has been told so far. */
  readonly warnings: Problem[] = [];
  /** Makes commands and cloud calls give unknown, for an evaluation that only looks for mistakes. */
  skipsSlowCalls: boolean;
  /** Sees each function call that gives unknown, with the folder of the file that makes it. */
  onUnknownCall?: (call: FunctionCall, dir: string) => void;
  /** Gives a function's result more marks, which follow it into all that is computed from it. */
  marksOfCall?: (call: FunctionCall, result: Value) => Marks | undefined;
  /** The same for what each run may choose anew: environment variables and feature flags. */
  marksOfChoice?: (value: Value) => Marks;
  readonly credentials: Credentials;
  /** Set on the evaluation that `roleFinder` returns. */
  findsRole = false;
  #roleFinder: UnitConfig | undefined;
  readonly #siblings = new Map<string, UnitConfig>();

  constructor(
    readonly loader: ConfigLoader,
    configPath: string,
    public context: UnitContext,
    /** Failures to read outputs, which must stop the unit even if `try()` caught them. */
    readonly failures: Diagnostic[] = [],
    /** By config path: the outputs that a unit had, and those looked at. `undefined` stands for all of them. */
    readonly outputsUsed = new Map<string, { outputs: Entries; names: Set<string | undefined> }>(),
    /** What reports must hide. It grows as the config is evaluated. */
    readonly secrets = new SecretsSeen(),
  ) {
    // Unlike those of the graph, this evaluation may start while other units are writing files.
    if (context.readOutputs) loader.caches.filesMayHaveChanged();
    this.skipsSlowCalls = context.skipsSlowCalls ?? false;
    this.dir = path.dirname(configPath);
    this.credentials = new Credentials(loader.options, loader.aws, this);
    this.file = new ConfigFile(this, configPath);
  }

  /** Goes on with this evaluation. If it has already come to a dependency's outputs, a new one starts. */
  withDeclaredOutputs(declaredOutputs: UnitContext['declaredOutputs']): UnitConfig {
    const context = { ...this.context, declaredOutputs };
    if (this.outputsRead.length + this.failures.length > 0)
      return new UnitConfig(this.loader, this.file.path, context);
    this.context = context;
    return this;
  }

  settings(): Section {
    const { revisedInputs } = this.context;
    const merged = this.file.merged();
    return revisedInputs?.dir === this.dir ? new RevisedInputs(merged, revisedInputs.revise) : merged;
  }

  /** The environment of the engine, hooks and downloads, with the unit's role assumed. May suspend. */
  env(): Environment {
    return this.credentials.withRole(this.settings());
  }

  /** A second evaluation, whose AWS functions answer for the caller. The role may be computed from those. */
  roleFinder(): UnitConfig {
    this.#roleFinder ??= this.#sharingFailures(this.file.path);
    this.#roleFinder.findsRole = true;
    return this.#roleFinder;
  }

  /** As `resolve`, for a caller that can do without the result. */
  resolveIfValid<T>(read: (settings: Section) => T): Promise<T | undefined> {
    return orElse(undefined, this.resolve(read));
  }

  /** Evaluates part of the config. Waits for whatever that needs, and explains a failure. */
  async resolve<T>(read: (settings: Section) => T): Promise<T> {
    try {
      const result = await settle(() => read(this.settings()));
      if (this.failures[0]) throw this.failures[0];
      return result;
    } catch (error) {
      throw error instanceof Diagnostic ? this.explain(error) : error;
    }
  }

  /**
   * Tells of a mistake that Terragrunt lets pass, and whose meaning is clear: `detail` gives that meaning. A command
   * shows each summary and place once, and `check` and the editor make a finding of it.
   */
  warn(problem: Warning): void {
    this.warnings.push(problem);
    this.loader.options.warn?.(problem);
  }

  /** Adds the chain of includes and reads that led to the diagnostic's file. */
  explain(error: Diagnostic): Diagnostic {
    return this.withoutSecrets(error).withNotes(...this.#chainTo(error.problem.range?.file.path));
  }

  /** An error about a setting may quote its value. The fix stays whole, as its commands are there to be pasted. */
  withoutSecrets(error: Diagnostic): Diagnostic {
    const { problem } = error;
    if (!problem.range || this.secrets.texts.size === 0) return error;
    const conceal = concealer(this.secrets.texts);
    const [summary, detail] = [conceal(problem.summary), problem.detail && conceal(problem.detail)];
    return new Diagnostic({ ...problem, summary, detail });
  }

  openFile(file: string, origin: FileOrigin): ConfigFile {
    this.filesRead.add(file);
    const key = origin.kind === 'read' ? file : `${file}\0${origin.by.top.path}`;
    // A command of this evaluation may have rewritten a file that was read before it.
    if (this.opened.has(key) && this.opened.get(key)?.body !== this.loader.parse(file))
      this.opened.delete(key);
    return remember(this.opened, key, () => new ConfigFile(this, file, origin));
  }

  /** Another unit, evaluated for the same command. */
  sibling(configPath: string): UnitConfig {
    return remember(this.#siblings, configPath, () => this.#sharingFailures(configPath));
  }

  #sharingFailures(configPath: string): UnitConfig {
    return new UnitConfig(
      this.loader,
      configPath,
      this.context,
      this.failures,
      this.outputsUsed,
      this.secrets,
    );
  }

  neverIgnoring<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (error instanceof Diagnostic) this.failures.push(error);
      throw error;
    }
  }

  #chainTo(source: string | undefined): Note[] {
    const notes: Note[] = [];
    let file =
      source === this.file.path
        ? undefined
        : [...this.opened.values()].find((opened) => opened.path === source);
    for (; file?.origin; file = file.origin.by) {
      if (file.origin.kind === 'autoinclude') continue;
      notes.push({
        message: `${path.basename(file.path)} is ${file.origin.kind === 'include' ? 'included' : 'read'} from here`,
        range: file.origin.range,
      });
    }
    return notes;
  }
}
