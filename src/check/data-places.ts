import { isMap, isScalar, isSeq, parseDocument, type ParsedNode, type YAMLMap } from 'yaml';
import type { Definition } from '../config/origins/origin-leads.ts';
import type { Expression } from '../hcl/syntax/ast.ts';
import { Cache } from '../support/cache.ts';
import { remember } from '../support/memo.ts';
import type { SourceRange } from '../support/source.ts';

const DOCUMENTS = new Cache<ParsedNode | null>('until-files-change');

/** A syntax tree takes about 150 bytes for each character. In a longer file, the call stands for the place. */
const LONGEST_TEXT = 1_000_000;

const argumentOf = (call: Expression | undefined, ...names: string[]): Expression | undefined =>
  call?.kind === 'call' && names.includes(call.name) ? call.args[0] : undefined;

type Pairs = Map<unknown, YAMLMap.Parsed['items'][number]>;
const pairs = new WeakMap<YAMLMap.Parsed, Pairs>();

const pairsOf = (map: YAMLMap.Parsed): Pairs =>
  remember(pairs, map, () => new Map(map.items.map((pair) => [isScalar(pair.key) && pair.key.value, pair])));

/** For a part of `yamldecode(file(...))` or `jsondecode(file(...))`: its place in that file. May throw or suspend. */
export function placeInData({ file, expression, path }: Definition): SourceRange | undefined {
  const named = argumentOf(argumentOf(expression, 'yamldecode', 'jsondecode'), 'file');
  const name = named && file.evaluate(named);
  if (name?.kind !== 'string') return undefined;
  const { loader } = file.unit;
  const source = loader.readHcl(loader.resolve(file.dir, name.value));
  if (source.text.length > LONGEST_TEXT) return undefined;
  // JSON is YAML too.
  let node = loader.caches.get(
    DOCUMENTS,
    source.path,
    () => parseDocument(source.text, { schema: 'failsafe', uniqueKeys: false }).contents,
  );
  let place: SourceRange | undefined;
  for (const step of path) {
    const pair = isMap(node) ? pairsOf(node).get(String(step)) : undefined;
    node = (isSeq(node) ? node.items[Number(step)] : pair?.value) ?? null;
    if (!node) break;
    place = { file: source, start: (pair?.key ?? node).range[0], end: node.range[1] };
  }
  return place;
}
