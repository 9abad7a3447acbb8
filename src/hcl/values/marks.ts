import { Diagnostic, type Problem } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { LazyEntries } from './lazy-entries.ts';
import {
  childrenOf,
  isMapping,
  isSequence,
  mapEntries,
  type Mapping,
  type Mark,
  type Marks,
  type Value,
} from './value.ts';

export const SENSITIVE: Mark = { kind: 'sensitive' };

export function withMarks<V extends Value>(value: V, marks: Marks | undefined): V {
  if (!marks?.size) return value;
  const marked = { ...value, marks: value.marks ? new Set([...value.marks, ...marks]) : marks };
  return 'plainKeys' in marked && marks.has(SENSITIVE) ? { ...marked, plainKeys: undefined } : marked;
}

/** The marks that one entry takes on from its mapping. */
export function marksAt({ marks, plainKeys }: Mapping, key: string): Marks | undefined {
  return plainKeys?.has(key) ? new Set([...(marks ?? [])].filter((mark) => mark !== SENSITIVE)) : marks;
}

/** One sensitive source makes a merge sensitive. It makes no secret of what the others give, such as `env = "prod"`. */
export function asMergeOf(sources: readonly Value[], merged: Value): Value {
  if (!isMapping(merged) || !sources.some(({ marks }) => marks?.has(SENSITIVE))) return merged;
  const plainKeys = new Set<string>();
  for (const source of sources.filter(isMapping)) {
    for (const key of source.entries.keys()) {
      if (marksAt(source, key)?.has(SENSITIVE)) plainKeys.delete(key);
      else plainKeys.add(key);
    }
  }
  return { ...withMarks(merged, new Set([SENSITIVE])), plainKeys };
}

/** The marks of the value and of everything in it. */
export function deepMarks(value: Value, found: Set<Mark> = new Set()): Set<Mark> {
  value.marks?.forEach((mark) => found.add(mark));
  if (isSequence(value)) for (const item of value.items) deepMarks(item, found);
  else if (isMapping(value)) for (const item of value.entries.values()) deepMarks(item, found);
  return found;
}

/** The same value with only the marks that pass `keep`, at every depth. */
export function filterMarks(value: Value, keep: (mark: Mark) => boolean): Value {
  const { marks, ...bare } = value;
  const inner = (child: Value): Value => filterMarks(child, keep);
  const kept = marks && new Set([...marks].filter(keep));
  if (isSequence(bare)) return withMarks({ ...bare, items: bare.items.map(inner) }, kept);
  if (isMapping(bare)) return withMarks({ ...bare, entries: mapEntries(bare.entries, inner) }, kept);
  return withMarks(bare, kept);
}

/** Like `deepMarks`, but leaves lazy entries alone: computing one could run a command, or fail. */
export function visibleMarks(value: Value, found: Set<Mark> = new Set()): Set<Mark> {
  for (const mark of value.marks ?? []) found.add(mark);
  if (isMapping(value) && value.entries instanceof LazyEntries) return found;
  for (const child of childrenOf(value)) visibleMarks(child, found);
  return found;
}

/** A failure that marked values caused. `try` and `can` pass the marks on to their result. */
export class MarkedDiagnostic extends Diagnostic {
  constructor(
    problem: Problem,
    readonly marks: Marks,
  ) {
    super(problem);
  }

  override at(range: SourceRange): Diagnostic {
    return new MarkedDiagnostic(super.at(range).problem, this.marks);
  }
}
