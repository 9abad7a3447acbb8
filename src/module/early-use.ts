import path from 'node:path';
import type { Block } from '../hcl/syntax/ast.ts';
import { type Reference, references, referencesIn } from '../hcl/syntax/walk.ts';
import { type Entries, isMapping, isWhollyKnown, unknownValue, type Value } from '../hcl/values/value.ts';
import type { SourceRange } from '../support/source.ts';
import { moduleFilesIn, parseModuleFile } from './files.ts';
import { localSourceOf } from './module.ts';

export interface EarlyUse {
  readonly variable: string;
  /** As in `provider "aws"`. */
  readonly user: string;
  readonly range: SourceRange;
}

/**
 * Finds an unknown that reaches a provider, the backend or a module's source, also through locals, data sources
 * and local modules. These are not left for the engine to refuse: many providers take unknown for unset, and
 * would plan against their default host or account.
 */
export function earlyUseOf(
  folder: string,
  variables: Entries,
  callers: readonly string[] = [],
): EarlyUse | undefined {
  const blocks = moduleFilesIn(folder).flatMap((file) => parseModuleFile(file).blocks);
  const sourceOf = tracer(blocks, variables);
  // `init` gets none of a variable that is partly unknown.
  const sourceAtInit = tracer(blocks, allUnknown(variables.keys()));
  for (const block of blocks) {
    const { type, labels, body, range } = block;
    const inProvider = type === 'provider' && sourceOf(referencesIn(body));
    if (inProvider) return { variable: inProvider, user: `provider "${labels[0]}"`, range };
    const inSettings = type === 'terraform' && sourceAtInit(referencesIn(body));
    if (inSettings) return { variable: inSettings, user: 'the terraform block', range };
    if (type !== 'module') continue;

    const passed = new Map<string, string>();
    for (const [name, { expression }] of body.attributes) {
      const trace = name === 'source' || name === 'version' ? sourceAtInit : sourceOf;
      const variable = trace(references(expression));
      if (variable) passed.set(name, variable);
    }
    const inSource = passed.get('source') ?? passed.get('version');
    if (inSource) return { variable: inSource, user: `the source of module "${labels[0]}"`, range };
    const source = localSourceOf(block);
    if (passed.size === 0 || !source) continue;
    const child = path.resolve(folder, source);
    if (callers.includes(child)) continue;
    const inChild = earlyUseOf(child, allUnknown(passed.keys()), [...callers, folder]);
    if (inChild) return { ...inChild, variable: passed.get(inChild.variable) ?? inChild.variable };
  }
  return undefined;
}

const allUnknown = (names: Iterable<string>): Entries =>
  new Map([...names].map((name) => [name, unknownValue()]));

/** Gives the unknown variable that some references lead to, if any. */
function tracer(blocks: readonly Block[], variables: Entries): (uses: Reference[]) => string | undefined {
  const carriers = new Map<string, Reference[]>();
  const carry = (name: string, uses: Reference[]): void =>
    void carriers.set(name, [...(carriers.get(name) ?? []), ...uses]);
  for (const { type, labels, body } of blocks) {
    if (type === 'locals')
      for (const [name, { expression }] of body.attributes) carry(`local.${name}`, references(expression));
    if (type === 'data' || type === 'ephemeral') carry([type, ...labels].join('.'), referencesIn(body));
  }
  return (uses) => {
    const reached = new Set(uses);
    for (const { root, path: steps } of reached) {
      const [variable = '', ...rest] = steps;
      if (root === 'var' && isUnknownAt(variables.get(variable), rest)) return variable;
      const name = [root, ...steps.slice(0, root === 'local' ? 1 : 2)].join('.');
      for (const next of carriers.get(name) ?? []) reached.add(next);
    }
    return undefined;
  };
}

function isUnknownAt(value: Value | undefined, [step, ...rest]: readonly string[]): boolean {
  if (!value) return false;
  return step !== undefined && isMapping(value)
    ? isUnknownAt(value.entries.get(step), rest)
    : !isWhollyKnown(value);
}
