import { pathText } from '../../config/origins/value-path.ts';
import type { Body, Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf, expressionsIn, type Reference, references } from '../../hcl/syntax/walk.ts';
import { mapEntries, objectValue, stringValue, tupleValue, type Value } from '../../hcl/values/value.ts';
import { evaluateConstant } from '../../module/tfvars.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { remember } from '../../support/memo.ts';
import { textOf } from '../../support/source.ts';
import { commented, entry, formatted, toFillIn } from './lines.ts';

/** One place that reads `values`. */
interface Read {
  readonly path: readonly string[];
  /** Present if the config can do without the value. */
  readonly guard?: Guard;
}

interface Guard {
  readonly guarded: readonly Expression[];
  readonly fallback?: Expression;
  /** What `lookup` asks for. */
  readonly key?: string;
}

/** A terragrunt.values.hcl that lists what these files read. Undefined if they read no `values`. May suspend. */
export function valuesFileFor(bodies: readonly Body[]): string | undefined {
  const reads = bodies.flatMap((body) => expressionsIn(body)).flatMap(readsIn);
  if (reads.length === 0) return undefined;
  const byName = new Map<string, Read[]>();
  for (const read of reads)
    if (read.path[0] !== undefined) remember(byName, read.path[0], () => []).push(read);

  const [required, optional, notes]: [string[], string[], string[]] = [[], [], []];
  for (const [name, ofName] of byName) {
    const needed = ofName.filter(({ guard }) => !guard);
    if (!isAttributeName(name))
      notes.push(commented(`The config reads ${nameOf([name])}, a name that this file cannot set.`));
    else if (needed.length === 0)
      optional.push(commented(defaultNotes(ofName) + entry(name, shapeOf(ofName, 1))));
    else required.push(optionalParts(ofName, needed) + toFillIn(name, shapeOf(needed, 1)));
  }
  if (optional.length > 0)
    optional.unshift('# Optional values, with their defaults. Uncomment those that you set.\n');
  if (reads.some(({ path }) => path.length === 0))
    notes.push('# The config also reads `values` as a whole, so it may take more.\n');
  const parts = [required, optional, notes].map((lines) => lines.join(''));
  return formatted(parts.filter(Boolean).join('\n'));
}

function readsIn(expression: Expression): Read[] {
  const found = references(expression).filter(({ root }) => root === 'values');
  // The innermost guard comes last.
  const guards = found.length > 0 ? descendantsOf([expression]).flatMap(guardsOf) : [];
  return found.map((reference) => {
    const around = guards.filter(({ guarded }) => guarded.some((part) => holds(part, reference)));
    const key = around.find(
      (guard) => guard.key !== undefined && guard.guarded[0]?.range === reference.range,
    );
    if (key?.key !== undefined && reference.path.length === 0)
      return {
        path: [key.key],
        guard: key.fallback ? key : around.findLast((guard) => guard.key === undefined),
      };
    return { path: reference.path, guard: around.findLast((guard) => guard.key === undefined) };
  });
}

function guardsOf(call: Expression): Guard[] {
  if (call.kind !== 'call') return [];
  const { name, args } = call;
  if (name === 'can') return [{ guarded: args }];
  if (name === 'try') return [{ guarded: args.slice(0, -1), fallback: args.at(-1) }];
  const [, key, fallback] = args;
  return name === 'lookup' && key?.kind === 'string'
    ? [{ guarded: args.slice(0, 1), key: key.value, fallback }]
    : [];
}

const holds = ({ range }: Expression, reference: Reference): boolean =>
  range.start <= reference.range.start && reference.range.end <= range.end;

const nameOf = (path: readonly string[]): string => pathText(['values', ...path]);

const isAttributeName = (name: string): boolean => entry(name, stringValue('')).startsWith(`${name} =`);

const constantOf = ({ guard }: Read): Value | undefined =>
  ifValid(() => guard?.fallback && evaluateConstant(guard.fallback));

/** A value that has all the parts which are read below this depth, each with its default or else empty. */
function shapeOf(reads: readonly Read[], depth: number): Value {
  const byKey = new Map<string, Read[]>();
  for (const read of reads) {
    const key = read.path[depth];
    if (key !== undefined) remember(byKey, key, () => []).push(read);
  }
  if (byKey.size === 0) return reads.map(constantOf).find(Boolean) ?? stringValue('');
  const parts = mapEntries(byKey, (inner) => shapeOf(inner, depth + 1));
  const keys = [...parts.keys()];
  // A longer number is more likely a key, such as a port or an account.
  if (!keys.every((key) => /^\d$/.test(key))) return objectValue(parts);
  const length = Math.max(...keys.map(Number)) + 1;
  return tupleValue(Array.from({ length }, (_, at) => parts.get(String(at)) ?? stringValue('')));
}

/** A default that refers to the config cannot stand in a values file, so it is only named. */
function defaultNotes(reads: readonly Read[]): string {
  const notes = reads.flatMap((read) => {
    const fallback = read.guard?.fallback;
    return fallback && !constantOf(read)
      ? `${nameOf(read.path)} defaults to ${textOf(fallback.range)}\n`
      : [];
  });
  return [...new Set(notes)].join('');
}

/** Names the parts of a required value that the config can do without. */
function optionalParts(reads: readonly Read[], needed: readonly Read[]): string {
  const isNeeded = (path: readonly string[]): boolean =>
    needed.some((one) => path.every((key, at) => key === one.path[at]));
  const names = new Set(reads.filter(({ path }) => !isNeeded(path)).map(({ path }) => nameOf(path)));
  return names.size > 0 ? commented(`Optional: ${[...names].join(', ')}`) : '';
}
