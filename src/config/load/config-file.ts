import { dirname } from 'node:path';
import { evaluate } from '../../hcl/eval/evaluate.ts';
import type { HclFunction, Names, Scope } from '../../hcl/eval/scope.ts';
import type { Body, Expression } from '../../hcl/syntax/ast.ts';
import type { LazyEntries } from '../../hcl/values/lazy-entries.ts';
import { type Entries, objectValue, type Value } from '../../hcl/values/value.ts';
import { memo, remember } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import { BodySection } from '../schema/file-sections.ts';
import type { Section } from '../schema/section.ts';
import { entriesOf } from '../schema/setting.ts';
import { isStackFile, sectionSchemaOf } from '../schema/stack-schema.ts';
import { autoincludeOf, withoutKeys } from './autoinclude.ts';
import { compose } from './composition.ts';
import { checkEngineBlock } from './engine-block.ts';
import { featureVariable } from './features.ts';
import { type Include, includeVariable, resolveIncludes } from './includes.ts';
import { localsOf } from './locals.ts';
import type { UnitConfig } from './unit.ts';
import { valuesVariable } from './values-file.ts';

/** How a file other than the unit's own came to be evaluated. */
export interface FileOrigin {
  readonly kind: 'include' | 'autoinclude' | 'read';
  readonly by: ConfigFile;
  readonly range: SourceRange;
}

/** The parts of a file's scope that open other files and units, and so are built on top of this folder. */
export interface Bindings {
  readonly functions: (file: ConfigFile, includes?: () => readonly Include[]) => Names<HclFunction>;
  readonly dependencyVariable: (file: ConfigFile, declared: readonly Section[]) => Value;
}

/** One file as one unit sees it. Nothing is evaluated until it is asked for, and then only once. */
export class ConfigFile {
  /** Set for an included or autoinclude file, which is evaluated as though it stood in its includer's folder. */
  readonly includer: ConfigFile | undefined;
  /** The file that this one is a part of: the unit's own, or one that is read. */
  readonly top: ConfigFile;
  /** What `get_terragrunt_dir()` returns. */
  readonly dir: string;
  #body: Body | undefined;
  #own: Section | undefined;
  #locals: LazyEntries | undefined;
  #scope: Scope | undefined;
  #inputsInEffect: Map<string | undefined, Expression> | undefined;
  #features: Value | undefined;
  #values: (() => Value) | undefined;
  /** The file's own include blocks. For all that makes up a unit, ask `files` or `mergedFiles`. */
  readonly includes = memo(() => this.#findIncludes());
  readonly autoinclude = memo((): ConfigFile | undefined => autoincludeOf(this));
  readonly composition = memo(() => compose(this));
  readonly files = (): readonly ConfigFile[] => this.composition().files;
  readonly mergedFiles = (): readonly ConfigFile[] => this.composition().mergedFiles;
  /** The file's settings laid over those of its includes, and under those of its autoinclude file. */
  readonly merged = (): Section => this.composition().settings;
  /** The `dependency` variable, which a unit and the files that it includes share. */
  readonly dependencies = memo(() => this.#findDependencies());

  constructor(
    readonly unit: UnitConfig,
    readonly path: string,
    readonly origin?: FileOrigin,
  ) {
    this.includer = origin?.kind === 'read' ? undefined : origin?.by;
    this.top = this.includer?.top ?? this;
    this.dir = this.includer?.dir ?? dirname(path);
  }

  get body(): Body {
    if (this.#body) return this.#body;
    const body = this.unit.loader.parse(this.path);
    checkEngineBlock(body, this.unit);
    return (this.#body = body);
  }

  /** The file's settings before any merging. */
  get own(): Section {
    return (this.#own ??= this.#section((expression, variables) =>
      this.evaluate(this.inEffect(expression), variables),
    ));
  }

  get locals(): LazyEntries {
    return (this.#locals ??= localsOf(this));
  }

  get features(): Value {
    return (this.#features ??= featureVariable(this));
  }

  get values(): Value {
    return (this.#values ??= memo(() => valuesVariable(this), { name: 'values' }))();
  }

  /** `variables` come on top of the file's own. */
  evaluate(expression: Expression, variables?: Entries): Value {
    const scope = (this.#scope ??= this.#scopeWith(this.includes));
    return evaluate(expression, variables ? { variables, functions: scope.functions, parent: scope } : scope);
  }

  /** Terragrunt evaluates every local, used or not, and people rely on that for checks and commands. */
  evaluateLocals(): void {
    for (const { locals } of this.files()) for (const name of locals.keys()) locals.get(name);
  }

  /** Leaves out of `inputs` those that the autoinclude file replaces, all but `spared`. */
  inEffect(expression: Expression, spared?: string): Expression {
    const over = expression === this.body.attributes.get('inputs')?.expression && this.autoinclude();
    if (!over) return expression;
    const replaced = entriesOf(over.merged().value('inputs'));
    const kept = spared !== undefined && replaced.has(spared) ? spared : undefined;
    return remember((this.#inputsInEffect ??= new Map<string | undefined, Expression>()), kept, () =>
      withoutKeys(expression, (key) => key !== kept && replaced.has(key)),
    );
  }

  #findIncludes(): readonly Include[] {
    const { attributes, blocks } = this.body;
    if (!attributes.has('include') && !blocks.some(({ type }) => type === 'include')) return [];
    // A stack file's includes only add blocks: see stacks/components.ts.
    if (isStackFile(this.path)) return [];
    // The path functions cannot yet know of any include while the include blocks are evaluated.
    const scope = this.#scopeWith(undefined);
    const section = this.#section((expression) => evaluate(expression, scope));
    return resolveIncludes(this, section.blocks('include'));
  }

  /** The blocks behind the `dependency` variable, a later one winning, and the file whose folder their paths start from. */
  dependencyBlocks(): { readonly owner: ConfigFile; readonly blocks: readonly Section[] } {
    if (this.includer && this.top.mergedFiles().includes(this)) return this.top.dependencyBlocks();
    const outer = this.includer?.dependencyBlocks().blocks ?? [];
    return { owner: this, blocks: [...this.merged().blocks('dependency'), ...outer] };
  }

  #findDependencies(): Value {
    const { owner, blocks } = this.dependencyBlocks();
    return owner === this ? this.unit.loader.bindings.dependencyVariable(this, blocks) : owner.dependencies();
  }

  #section(evaluateInFile: (expression: Expression, variables?: Entries) => Value): Section {
    const { body } = this;
    const { file, start } = body.range;
    return new BodySection(
      sectionSchemaOf(this.path),
      '',
      { file, start, end: start },
      body,
      evaluateInFile,
      (warning) => this.unit.warn(warning),
    );
  }

  #scopeWith(includes: (() => readonly Include[]) | undefined): Scope {
    return {
      secrets: this.unit.secrets,
      inPlaceOfFailure: this.unit.context.inPlaceOfFailure,
      functions: this.unit.loader.bindings.functions(this, includes),
      variables: { get: (name) => VARIABLES.get(name)?.(this), keys: () => VARIABLES.keys() },
    };
  }
}

const VARIABLES = new Map<string, (file: ConfigFile) => Value>([
  ['local', (file) => objectValue(file.locals)],
  ['dependency', (file) => file.dependencies()],
  ['include', (file) => includeVariable(file.includes())],
  ['feature', (file) => file.features],
  ['values', (file) => file.values],
]);
