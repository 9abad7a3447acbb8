import type { Block, Call, Expression } from '../../hcl/syntax/ast.ts';
import { childExpressions, descendantsOf, references, type SyntaxNode } from '../../hcl/syntax/walk.ts';
import { remember } from '../../support/memo.ts';

// Where code may hold a path. Only these parts are evaluated, and most modules have none.

/** Arguments of data sources that name something to read, whichever provider has them. */
const FILE_ARGUMENT = /^(filename|(source|input)_(file|dir))$/;
/** Arguments that often do. The `path` of an IAM role does not. */
const PATH_ARGUMENT =
  /(^|_)(chart|context|dir|directory|dockerfile|file|filename|folder|path|script|source)s?$/;
/** The `filename` or `output_path` of these is a file that the code itself writes, or reads in that block. */
const FILE_TYPE = /^(archive_file|local_(sensitive_)?file)$/;

/** The functions whose first argument is a path that they read. */
export const readsFile = (name: string): boolean =>
  /^(core::)?(file(exists|set|base64|md5|sha\d+|base64sha\d+)?|templatefile)$|^provider::\w+::direxists$/.test(
    name,
  );

export const isReadingCall = (node: SyntaxNode): node is Call =>
  node.kind === 'call' && (readsFile(node.name) || node.name.endsWith('templatestring'));

export const isData = ({ type }: Block): boolean => type === 'data' || type === 'ephemeral';

/** Whether an argument of a block is a path, going by its name. */
export function roleOf(block: Block, name: string): 'path' | 'maybe' | undefined {
  if (isData(block) && FILE_ARGUMENT.test(name)) return 'path';
  const isWritten = name === 'output_path' || (name === 'filename' && FILE_TYPE.test(block.labels[0] ?? ''));
  return PATH_ARGUMENT.test(name) && !isWritten && !['locals', 'module'].includes(block.type)
    ? 'maybe'
    : undefined;
}

/** As `data.archive_file.code.output_path`. */
export function isOwnFile(expression: Expression): boolean {
  if (expression.kind !== 'attribute' || !['filename', 'output_path'].includes(expression.name)) return false;
  const [first] = references(expression);
  return FILE_TYPE.test((first?.root === 'data' ? first.path[0] : first?.root) ?? '');
}

/** It climbs with `..`, or is put together from `path.module` or its kin. */
export function looksLikePath(node: SyntaxNode): node is Expression {
  if (node.kind === 'string') return climbs(node.value);
  if (node.kind === 'template' && node.parts.some((part) => part.kind === 'text' && climbs(part.text)))
    return true;
  if ((node.kind !== 'template' && node.kind !== 'call') || isReadingCall(node)) return false;
  return childExpressions(node).some(
    (child) => child.kind === 'attribute' && child.target.kind === 'variable' && child.target.name === 'path',
  );
}

const climbs = (text: string): boolean => /(^|\/)\.\.(\/|$)/.test(text);

/** Units share syntax trees, and so these answers. */
const answers = new WeakMap<Block | Expression, boolean>();

export function mayHoldPath(expression: Expression): boolean {
  return remember(answers, expression, () =>
    descendantsOf([expression]).some((node) => isReadingCall(node) || looksLikePath(node)),
  );
}

export function mayRead(block: Block): boolean {
  const { type, labels, body } = block;
  return remember(
    answers,
    block,
    () =>
      ['module', 'provisioner'].includes(type) ||
      ['external', 'terraform_remote_state'].includes(labels[0] ?? '') ||
      [...body.attributes].some(([name, { expression }]) => roleOf(block, name) ?? mayHoldPath(expression)) ||
      body.blocks.some(mayRead),
  );
}
