import path from 'node:path';
import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { Diagnostic, messageOf, type Problem } from '../diagnostic.ts';
import type { SourceRange } from '../source.ts';
import { didYouMean } from '../text/suggest.ts';
import { readSource } from './files.ts';

/** Keywords in a CI system's own language. */
export type Keywords = Readonly<Record<string, unknown>>;

export type Rule =
  | { readonly wants: string; readonly accepts: (value: unknown) => boolean }
  /** With `reserved`, any key but those may stand beside the known ones. */
  | {
      readonly keys: Readonly<Record<string, Rule>>;
      readonly required?: readonly string[];
      readonly reserved?: readonly string[];
      /** What is wrong with keys that are each right. */
      readonly conflict?: (value: Keywords) => Problem | undefined;
    }
  | { readonly items: Rule };

export const isKeywords = (value: unknown): value is Keywords =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
export const text = (pattern: RegExp, wants: string): Rule => ({
  wants,
  accepts: (value) => isText(value) && pattern.test(value),
});
export const list = (wants: string, accepts: (item: unknown) => boolean): Rule => ({
  wants,
  accepts: (value) => Array.isArray(value) && value.every(accepts),
});
export const MAPPING = { wants: 'a mapping', accepts: isKeywords };
const LIST = { wants: 'a list', accepts: Array.isArray };

/** Reads a YAML file, and fails at the first key that breaks the rule. `page` is the doc that describes the file. */
export function readChecked(location: string, rule: Rule, page: string): unknown {
  const file = readSource(location);
  const document = parseDocument(file.text, { prettyErrors: false, merge: true });
  const [mistake] = [...document.errors, ...document.warnings];
  const notPlain = (why: string, [start, end] = [0, 0]): Diagnostic =>
    new Diagnostic({ summary: `This is not plain YAML: ${why}`, range: { file, start, end } });
  if (mistake) throw notPlain(mistake.message, mistake.pos);
  if (document.contents === null) return {};
  let settings: unknown;
  try {
    settings = document.toJS();
  } catch (error) {
    throw notPlain(messageOf(error));
  }
  check(rule, settings, {
    page,
    name: path.basename(location),
    node: document.contents,
    range: { file, start: 0, end: 0 },
  });
  return settings;
}

interface Place {
  readonly page: string;
  readonly name: string;
  readonly node: unknown;
  readonly range: SourceRange;
}

function check(rule: Rule, value: unknown, { page, name, node, range }: Place): void {
  const { wants, accepts } = 'wants' in rule ? rule : 'keys' in rule ? MAPPING : LIST;
  if (!accepts(value))
    throw new Diagnostic({ summary: `${name} must be ${wants}`, fix: `See ${page}.`, range });
  if ('items' in rule)
    (value as unknown[]).forEach((item, index) => {
      const inner = isSeq(node) ? node.items[index] : undefined;
      const [start = range.start, end = range.end] = (isNode(inner) && inner.range) || [];
      const place = { page, name: `An entry of ${name}`, node: inner, range: { ...range, start, end } };
      check(rule.items, item, place);
    });
  if (!('keys' in rule)) return;
  const missing = rule.required?.find((key) => !(key in (value as Keywords)));
  if (missing) throw new Diagnostic({ summary: `${name} needs "${missing}"`, fix: `See ${page}.`, range });
  for (const [key, inner] of Object.entries(value as Keywords)) {
    // What an alias brings is reported at the alias.
    const pair = isMap(node) ? node.items.find((item) => String(item.key) === key) : undefined;
    const [start = range.start, end = range.end] = (isScalar(pair?.key) && pair.key.range) || [];
    const place = { page, name: key, node: pair?.value, range: { ...range, start, end } };
    const known = Object.keys(rule.keys);
    const innerRule = known.includes(key) ? rule.keys[key] : undefined;
    if (innerRule) check(innerRule, inner, place);
    else if (!rule.reserved)
      throw new Diagnostic({
        summary: `${name} has no setting "${key}"`,
        fix: didYouMean(key, known) ?? `Use ${known.join(', ')}.`,
        range: place.range,
      });
    else if (rule.reserved.includes(key))
      throw new Diagnostic({
        summary: `${key} cannot be set here, as the order and safety of the jobs rest on it`,
        fix: 'Remove it.',
        range: place.range,
      });
  }
  const conflict = rule.conflict?.(value as Keywords);
  if (conflict) throw new Diagnostic({ ...conflict, range });
}
