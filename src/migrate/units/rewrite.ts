import type { Body, Call } from '../../hcl/syntax/ast.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { descendantsOf, expressionsIn } from '../../hcl/syntax/walk.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { type Edit, splice, wholeOf } from '../../support/text/edits.ts';
import { textOf } from '../../support/source.ts';
import { argumentOf } from '../model/syntax.ts';
import { callsIn, FILE_FUNCTION, INCLUDE_FUNCTION, isAbsolutePath, UNREPEATABLE_FUNCTION } from './calls.ts';
import type { ConfigPiece } from './pieces.ts';

export const includesIn = ({ blocks }: Body): Body['blocks'] =>
  blocks.filter(({ type }) => type === 'include');

/** The same config, fit to gain an include: a bare one has a label, and what meant the only one names it. */
export function withNamedInclude(body: Body): Body {
  const [only, ...more] = includesIn(body);
  if (more.length > 0) return body;
  const label = hclString(only?.labels[0] ?? 'root');
  const expressions = expressionsIn(body, (item) => item !== only);
  const edits = callsIn(expressions)
    .filter(({ name }) => INCLUDE_FUNCTION.test(name))
    .map(({ name, range }): Edit => {
      const alone = name === 'get_parent_terragrunt_dir' ? 'get_terragrunt_dir()' : '"."';
      return { ...range, text: only ? `${name}(${label})` : alone };
    });
  if (only?.labels.length === 0) {
    edits.push({ ...only.headerRange, text: `include ${label}` });
    for (const each of descendantsOf(expressions))
      if (each.kind === 'variable' && each.name === 'include')
        edits.push({ ...each.range, text: 'include.root' });
  }
  const { file } = body.range;
  return parseHcl({ ...file, text: splice(wholeOf(file), edits) });
}

/** What keeps a piece's value in another file. Undefined where nothing does. */
export function editsToMove(
  { expressions }: ConfigPiece,
  body: Body,
  movesPaths: boolean,
): Edit[] | undefined {
  const edits: Edit[] = [];
  for (const call of callsIn(expressions)) {
    const isUncached = call.args.some(
      (arg) => arg.kind === 'string' && arg.value === '--terragrunt-no-cache',
    );
    if (isUncached || UNREPEATABLE_FUNCTION.test(call.name)) return undefined;
    const editsFor = INCLUDE_FUNCTION.test(call.name)
      ? withoutInclude
      : FILE_FUNCTION.test(call.name) && fromUnit;
    if (!editsFor) continue;
    const found = movesPaths ? editsFor(call, body) : undefined;
    if (!found) return undefined;
    edits.push(...found);
  }
  return edits;
}

function withoutInclude({ name, args: [label], range }: Call, body: Body): Edit[] | undefined {
  const block = includesIn(body).findLast(
    ({ labels }) => label?.kind === 'string' && labels[0] === label.value,
  );
  const found = argumentOf(block?.body, 'path');
  const isSearch = found?.kind === 'call' && found.name === 'find_in_parent_folders';
  if (name !== 'get_parent_terragrunt_dir' || !isSearch) return undefined;
  return [{ ...range, text: `dirname(${textOf(found.range)})` }];
}

function fromUnit({ args: [location] }: Call): Edit[] | undefined {
  if (isAbsolutePath(location)) return [];
  if (location?.kind !== 'string' || !/^"[^~]/.test(textOf(location.range))) return undefined;
  const start = location.range.start + 1;
  const end = textOf(location.range).startsWith('"./') ? start + 2 : start;
  return [{ start, end, text: '${get_terragrunt_dir()}/' }];
}
