import type { Call, Expression } from '../../hcl/syntax/ast.ts';
import { expressionsIn } from '../../hcl/syntax/walk.ts';
import { numberToText } from '../../hcl/values/number.ts';
import { Diagnostic, ifValid } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import type { SourceRange } from '../../support/source.ts';
import { CONFIG_READERS, readCallsIn } from '../load/calls.ts';
import type { ConfigFile } from '../load/config-file.ts';
import { localsBlockOf } from '../load/locals.ts';
import type { UnitConfig } from '../load/unit.ts';
import { instancesOf } from '../schema/expansion.ts';
import { readsState } from './dependency-outputs.ts';
import { destinationOf, isEnabled } from './dependency.ts';
import { type Path, referencePaths, UNUSED } from './reference-paths.ts';

export interface OutputRead {
  /** The config file of the unit that has the output. */
  readonly configPath: string;
  /** That of the `dependency` block. */
  readonly label: string;
  /** For a unit of a stack that the block names: the stack's folder, and the unit's address in it. */
  readonly within?: { readonly stack: string; readonly address: readonly string[] };
  /** Undefined where any may be read: all of `outputs` is taken, or the key is not known. */
  readonly output: string | undefined;
  /** The output's name as it is written, or else what takes them all. */
  readonly range: SourceRange;
}

/** Past this many paths into one expression, as in a cycle of locals, all of it counts as taken. */
const MOST_PATHS = 500;

/**
 * Each place where a unit reads an output: in its own file, and through includes, locals and the files that it
 * reads. A dependency that is disabled or skips its outputs has none. Reads no state. Throws a diagnostic if
 * the unit is too broken to tell, and may suspend: call it within `unit.resolve`.
 */
export function outputReadsOf(unit: UnitConfig): OutputRead[] {
  return new Search().from(unit.file);
}

/** Follows what is taken from each expression back to the `dependency` variable. */
class Search {
  readonly #reads = new Map<string, OutputRead>();
  readonly #pending: { file: ConfigFile; expression: Expression; path: Path }[] = [];
  readonly #seen = new Map<ConfigFile, Map<Expression, Set<string>>>();
  /** One evaluation of each other unit, so that a cycle of units ends. */
  readonly #siblings = new Map<string, ConfigFile>();

  from(own: ConfigFile): OutputRead[] {
    for (const file of own.files()) this.#locals(file, [UNUSED]);
    this.#settings(own, []);
    for (const { file, expression, path } of this.#pending) {
      for (const { root, path: taken } of referencePaths(expression, path, (key) => textIn(file, key))) {
        if (root.kind === 'call') {
          for (const read of CONFIG_READERS.has(root.name) ? filesReadBy(file, root) : []) {
            this.#locals(read, [UNUSED]);
            this.#config(read, taken, root.range);
          }
        } else if (root.name === 'local') this.#locals(file, taken);
        else if (root.name === 'include') this.#includes(file, taken, root.range);
        else if (root.name === 'dependency') this.#dependencies(file, taken, root.range);
      }
    }
    return [...this.#reads.values()];
  }

  #take(file: ConfigFile, expression: Expression, wanted: Path): void {
    const inFile = remember(this.#seen, file, () => new Map<Expression, Set<string>>());
    const seen = remember(inFile, expression, () => new Set<string>());
    const path = seen.size < MOST_PATHS ? wanted : [];
    const key = path
      .map((step) => (step === UNUSED ? '-' : `${step.name}@${placeOf(step.range)}`))
      .join('\0');
    if (!seen.has(key)) this.#pending.push({ file, expression, path });
    seen.add(key);
  }

  #locals(file: ConfigFile, path: Path): void {
    for (const { name, expression } of localsBlockOf(file.body)?.attributes.values() ?? []) {
      const rest = path[0] === UNUSED ? path : into(path, name);
      if (rest) this.#take(file, expression, rest);
    }
  }

  #settings(file: ConfigFile, path: Path): void {
    for (const source of file.mergedFiles()) {
      for (const { name, expression } of source.body.attributes.values()) {
        const rest = into(path, name);
        if (rest) this.#take(source, expression, rest);
      }
      for (const { type, body } of source.body.blocks) {
        if (type === 'locals' || !into(path, type)) continue;
        for (const expression of expressionsIn(body)) this.#take(source, expression, []);
      }
    }
  }

  /** The object that `configValue` makes of a file. */
  #config(file: ConfigFile, path: Path, range: SourceRange): void {
    const [locals, dependencies] = [into(path, 'locals'), into(path, 'dependency')];
    if (locals) this.#locals(file, locals);
    if (dependencies) this.#dependencies(file, dependencies, range);
    this.#settings(file, path);
  }

  #includes(file: ConfigFile, path: Path, range: SourceRange): void {
    for (const { name, file: included, exposed } of file.includes()) {
      const rest = name === '' ? path : into(path, name);
      if (exposed && rest) this.#config(included, rest, range);
    }
  }

  #dependencies(file: ConfigFile, path: Path, whole: SourceRange): void {
    const { owner, blocks } = file.dependencyBlocks();
    for (const [label, declared] of new Map(blocks.map((one) => [one.name, one]))) {
      const inBlock = into(path, label);
      for (const { key, block } of inBlock ? instancesOf(declared) : []) {
        const rest = inBlock && intoAll(inBlock, key === undefined ? [] : [key]);
        if (!rest || !isEnabled(block)) continue;
        const [field] = rest;
        const { stack, members } = destinationOf(owner, block);
        for (const { configPath, address } of members) {
          if (!configPath) continue;
          // Terragrunt 0.67's `inputs`, which are there only when asked for by name.
          if (field !== UNUSED && field?.name === 'inputs')
            this.#settings(
              remember(this.#siblings, configPath, () => file.unit.sibling(configPath).file),
              rest,
            );
          const [step] = intoAll(rest, ['outputs', ...address]) ?? [UNUSED];
          if (step === UNUSED || !readsState(block)) continue;
          const range = (step ?? path.findLast((one) => one !== UNUSED))?.range ?? whole;
          const read = {
            configPath,
            label,
            output: step?.name,
            range,
            ...(stack && { within: { stack, address } }),
          };
          this.#reads.set([configPath, label, step?.name, placeOf(range)].join('\0'), read);
        }
      }
    }
  }
}

const placeOf = ({ file, start }: SourceRange): string => `${file.path}:${start}`;

/** What a path takes from the entry of this name, if it may take anything. */
function into([first, ...rest]: Path, name: string): Path | undefined {
  return first !== UNUSED && (first?.name ?? name).normalize() === name.normalize() ? rest : undefined;
}

const intoAll = (path: Path, names: readonly string[]): Path | undefined =>
  names.reduce<Path | undefined>((rest, name) => rest && into(rest, name), path);

/** A marked value may be a secret, which must not turn up as a name. */
function textIn(file: ConfigFile, expression: Expression): string | undefined {
  const value = ifValid(() => file.evaluate(expression));
  if (!value || value.marks?.size) return undefined;
  if (value.kind === 'number') return numberToText(value.value);
  return value.kind === 'string' ? value.value : undefined;
}

function filesReadBy(file: ConfigFile, { args: [argument], range }: Call): ConfigFile[] {
  const { unit } = file;
  const location = argument && ifValid(() => file.evaluate(argument));
  if (location?.kind === 'unknown')
    throw new Diagnostic({ summary: 'The path of a config that it reads is not known before a run', range });
  if (location?.kind === 'string') {
    const configPath = unit.loader.configAt(unit.loader.resolve(file.dir, location.value));
    const read = configPath && unit.openFile(configPath, { kind: 'read', by: file, range });
    // One that does not parse may be read within a `try`.
    return read && ifValid(() => read.body) ? [read] : [];
  }
  // The path may come from a loop's variable, so it is any of those that the loops open.
  for (const call of readCallsIn(file.body)) if (typeof call !== 'string') ifValid(() => file.evaluate(call));
  return [...unit.opened.values()].filter((read) => read.origin?.kind === 'read' && ifValid(() => read.body));
}
