import type { DocumentOutput } from '../../engine/plan/json.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { type Edit, splice } from '../../support/text/edits.ts';
import { remember } from '../../support/memo.ts';
import { textOf } from '../../support/source.ts';
import type { EnvCopy } from '../model/env-copy.ts';
import { blockOf, type Piece } from '../model/items.ts';
import { keyCode, objectCode } from '../model/syntax.ts';
import { labelOf } from './names.ts';
import { isOwned, nodeOf, usesIn } from './partition.ts';
import type { Crossing } from './types.ts';

export interface Part {
  readonly name: string;
  readonly nodes: string[];
  readonly unitDir: string;
  pieces: Piece[];
  /** New blocks by name. */
  readonly variables: Map<string, string>;
  readonly outputs: Map<string, string>;
  readonly exports: Map<string, string>;
  readonly wiring: Map<string, string>;
  /** The mocks for each part that this one comes after. */
  readonly dependencies: Map<Part, Map<string, string>>;
}

/** What all the copies of a set agree on. */
interface Terms {
  readonly nameOf: (expression: string) => string;
  readonly localOf: (variable: string) => string;
  readonly crossing: (expression: string, type: unknown) => Crossing;
}

/** Also puts `part` after `owner`. */
const mocksFor = (part: Part, owner: Part): Map<string, string> =>
  remember(part.dependencies, owner, () => new Map<string, string>());

/** Turns each reference from one part to another into an output, a dependency, an input and a variable. */
export function cutReferences(
  { items }: EnvCopy,
  parts: readonly Part[],
  probes: ReadonlyMap<string, DocumentOutput> | undefined,
  { nameOf, localOf, crossing: crossingOf }: Terms,
): void {
  const link = (part: Part, owner: Part, expression: string): string => {
    const name = nameOf(expression);
    const { value = '', type = 'string', sensitive } = probes?.get(expression) ?? {};
    const secrecy = sensitive ? 'sensitive = true\n' : '';
    const { type: constraint, restored } = crossingOf(expression, type);
    owner.exports.set(name, expression);
    if (!owner.pieces.some(({ item }) => item.address === `output.${name}`))
      owner.outputs.set(name, `output "${name}" {\nvalue = ${expression}\n${secrecy}}`);
    const description = hclString(`${expression}, from the ${owner.name} unit`);
    part.variables.set(
      name,
      `variable "${name}" {\ndescription = ${description}\ntype = ${constraint}\n${value === null ? 'default = null\n' : ''}${secrecy}}`,
    );
    const read = `dependency.${labelOf(owner.name)}.outputs.${name}`;
    // A state holds no null output.
    part.wiring.set(name, value === null ? `try(${read}, null)` : read);
    mocksFor(part, owner).set(name, mockCode(value, name.replaceAll('_', '-')));
    if (!restored || value === null) return `var.${name}`;
    const local = `local.${localOf(name)}`;
    const why = '# An input arrives as JSON, which has no sets, lists or maps.';
    part.variables.set(local, `locals {\n${why}\n${localOf(name)} = ${restored}\n}`);
    return local;
  };

  for (const part of parts) {
    part.pieces = part.pieces.map(({ item }) => {
      const crossing = usesIn(item, items).flatMap((use) => {
        const owner =
          isOwned(items.get(use.address)) && parts.find(({ nodes }) => nodes.includes(nodeOf(use.address)));
        return owner && owner !== part ? { ...use, owner } : [];
      });
      const ordering = blockOf(item)?.body.attributes.get('depends_on');
      const edits: Edit[] = [];
      const dropped = new Set<number>();
      for (const { range, owner } of crossing) {
        if (ordering && range.start > ordering.range.start && range.end <= ordering.range.end) {
          mocksFor(part, owner);
          dropped.add(range.start);
          continue;
        }
        // One attribute at most: an index may be valid only under a condition that stays with the reader.
        const expression = /^[\w-]+(\.(?!\d)[\p{ID_Continue}-]+){1,2}/u.exec(textOf(range))?.[0];
        const end = expression ? range.start + expression.length : range.end;
        edits.push({ start: range.start, end, text: link(part, owner, expression ?? textOf(range)) });
      }
      if (ordering?.expression.kind === 'tuple' && dropped.size > 0) {
        const left = ordering.expression.items.filter(({ range }) => !dropped.has(range.start));
        const text =
          left.length > 0 ? `depends_on = [${left.map(({ range }) => textOf(range)).join(', ')}]` : '';
        const { file, start, end } = ordering.range;
        edits.push({ start: text ? start : file.text.slice(0, start).trimEnd().length, end, text });
      }
      return { item, text: splice(item.range, edits) };
    });
  }
}

/** The same keys and lengths as the real value, and none of its content. */
function mockCode(value: unknown, name: string): string {
  if (typeof value === 'string') {
    if (/^[\d.]+\/\d+$/.test(value)) return '"10.0.0.0/16"';
    if (value.startsWith('arn:'))
      return `"arn:aws:${/^arn:[\w-]+:([\w-]+)/.exec(value)?.[1] ?? 'iam'}::000000000000:mock/${name}"`;
    return `"mock-${name}"`;
  }
  if (Array.isArray(value))
    return `[${value.map((item, index) => mockCode(item, `${name}-${index}`)).join(', ')}]`;
  if (typeof value === 'number') return '1';
  if (typeof value === 'boolean') return 'false';
  if (typeof value !== 'object' || value === null) return 'null';
  const line = ([key, item]: [string, unknown]): string =>
    `${keyCode(key)} = ${mockCode(item, key.replace(/\W+/g, '-'))}`;
  return objectCode(Object.entries(value).map(line));
}
