import type { UnitFinding } from '../../check/finding.ts';
import { isRead } from '../../config/load/calls.ts';
import { localsBlockOf } from '../../config/load/locals.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import type { Body, Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf, expressionsIn, references } from '../../hcl/syntax/walk.ts';
import { ifValid } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { recoveredConfig, recoveredSyntax } from '../../config/recovery.ts';

/** Whether a finding may be no more than the result of a syntax error in one of a unit's config files. */
export function mayBeFalseAlarm({ rule, problem: { range } }: UnitFinding, files: readonly Body[]): boolean {
  const broken = files.filter(isBroken);
  if (broken.length === 0) return false;
  if (rule === 'missing-variable') return broken.some((body) => lostSetting(body) || lostKey(body));
  if (!range) return false;
  // A deep merge may have taken an attribute from the text that is lost.
  const mayHaveMerged = (body: Body): boolean => body.range.file.path !== range.file.path && lostKey(body);
  return (rule === 'type-mismatch' && broken.some(mayHaveMerged)) || isHalfTyped(range, files);
}

/** Whether what is written at a place has a syntax error in it, or uses something that has. */
export function isHalfTyped(range: SourceRange, files: readonly Body[]): boolean {
  const body = files.find((file) => file.range.file.path === range.file.path);
  if (!body || !files.some(isBroken)) return false;
  const expressions = expressionsAt(body, range);
  return (
    !expressions ||
    restsOnError(
      expressions,
      body,
      files.some((file) => file !== body && isBroken(file)),
    )
  );
}

export const isBroken = (body: Body): boolean => recoveredConfig(body.range.file).problems.length > 0;

/** The config files that an evaluation has opened, as far as they could be read. */
export const bodiesOf = ({ file, opened }: UnitConfig): Body[] =>
  [file, ...opened.values()].flatMap((each) => ifValid(() => each.body) ?? []);

/** Whether a block or attribute other than a local may be missing. */
export const lostSetting = (body: Body): boolean =>
  body.incomplete === true || body.blocks.some((block) => block.type !== 'locals' && lostSetting(block.body));

const lostKey = (body: Body): boolean =>
  descendantsOf(expressionsIn(body)).some((part) => part.kind === 'object' && part.incomplete);

const holds = (outer: Omit<SourceRange, 'file'>, inner: SourceRange): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

/** The innermost object item or attribute around a range, or else all of the block that it is in, if that is whole. */
function expressionsAt(body: Body, range: SourceRange): Expression[] | undefined {
  const block = body.blocks.find((inner) => holds(inner.range, range));
  if (block) return expressionsAt(block.body, range);
  const attribute = [...body.attributes.values()].find((inner) => holds(inner.range, range));
  if (!attribute) return body.incomplete ? undefined : expressionsIn(body);
  const item = descendantsOf([attribute.expression])
    .flatMap((part) => (part.kind === 'object' ? part.items : []))
    .findLast(({ key, value }) => holds({ start: key.range.start, end: value.range.end }, range));
  return item ? [item.key, item.value] : [attribute.expression];
}

/** Follows the locals and dependency blocks that these expressions use. */
function restsOnError(start: readonly Expression[], body: Body, othersAreBroken: boolean): boolean {
  const reached = new Set(start);
  for (const expression of reached) {
    const isDamaged = (part: Expression): boolean =>
      part.kind === 'missing' ||
      (part.kind === 'object' && part.incomplete === true) ||
      (othersAreBroken && isRead(part));
    if (descendantsOf([expression]).some(isDamaged)) return true;
    for (const { root, path } of references(expression)) {
      const behind = definitionsOf(root, path[0], body, othersAreBroken);
      if (!behind) return true;
      for (const definition of behind) reached.add(definition);
    }
  }
  return false;
}

/** Undefined if a part of the definition may be in text that is lost. */
function definitionsOf(
  root: string,
  name: string | undefined,
  body: Body,
  othersAreBroken: boolean,
): Expression[] | undefined {
  if (root === 'local') {
    const locals = localsBlockOf(body);
    const local = name === undefined ? undefined : locals?.attributes.get(name);
    if (local) return [local.expression];
    const written = recoveredSyntax(body.range.file).body.blocks.filter(({ type }) => type === 'locals');
    if ((locals ?? body).incomplete || written.length > 1) return undefined;
    return locals && name === undefined ? expressionsIn(locals) : [];
  }
  if (!['dependency', 'feature', 'include'].includes(root)) return [];
  const block = body.blocks.find(({ type, labels }) => type === root && labels[0] === name);
  if (othersAreBroken && (!block || root === 'include')) return undefined;
  return (block?.body ?? body).incomplete ? undefined : block ? expressionsIn(block.body) : [];
}
