import type { SourceRange } from '../../support/source.ts';
import type { Attribute, Block, Body, Expression, Iteration, TemplatePart } from './ast.ts';

export interface Reference {
  readonly root: string;
  /** The attribute names and literal indexes after the root, up to the first step that is computed. */
  readonly path: string[];
  /** Covers the root and the path. */
  readonly range: SourceRange;
}

export type SyntaxNode = Expression | TemplatePart;

/**
 * The expressions directly inside this one, in source order. A chain of operators or attributes makes
 * a tree as deep as the chain is long, so walk with a stack and not by recursion.
 */
export function childExpressions(expression: Expression): Expression[] {
  return addExpressions(expression, []);
}

/** These expressions and all inside them. */
export function descendantsOf(roots: readonly Expression[]): Expression[] {
  const all = [...roots];
  for (const expression of all) addExpressions(expression, all);
  return all;
}

/** The values of the attributes in a body and in its blocks, however deep. */
export function expressionsIn(
  { attributes, blocks }: Pick<Body, 'attributes' | 'blocks'>,
  wanted: (item: Attribute | Block) => boolean = () => true,
  found: Expression[] = [],
): Expression[] {
  for (const attribute of attributes.values()) if (wanted(attribute)) found.push(attribute.expression);
  for (const block of blocks) if (wanted(block)) expressionsIn(block.body, wanted, found);
  return found;
}

export const referencesIn = (body: Pick<Body, 'attributes' | 'blocks'>): Reference[] =>
  expressionsIn(body).flatMap(references);

function addExpressions(parent: SyntaxNode, found: Expression[]): Expression[] {
  for (const node of childNodes(parent)) {
    if (isTemplatePart(node)) addExpressions(node, found);
    else found.push(node);
  }
  return found;
}

/** The variables that the expression reads and that no `for` in it defines, in source order. */
export function references(expression: Expression): Reference[] {
  const found: Reference[] = [];
  const pending: { node: SyntaxNode; bound: readonly string[] }[] = [{ node: expression, bound: [] }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { bound } = next;
    const { root, path } = staticSteps(next.node);
    if (root.kind === 'missing') continue;
    if (root.kind === 'variable' && !bound.includes(root.name)) {
      found.push({ root: root.name, path, range: next.node.range });
    }
    const loop = root.kind === 'for' ? root : undefined;
    const inside = loop ? [...bound, ...namesOf(loop)] : bound;
    for (const node of childNodes(root).toReversed()) {
      pending.push({ node, bound: node === loop?.collection ? bound : inside });
    }
  }
  return found;
}

function namesOf({ keyName, valueName }: Iteration): string[] {
  return keyName === undefined ? [valueName] : [keyName, valueName];
}

export function staticSteps(node: SyntaxNode): { root: SyntaxNode; path: string[] } {
  const path: string[] = [];
  for (let root = node; ;) {
    if (root.kind === 'attribute') path.push(root.name);
    else if (root.kind === 'index' && root.key.kind === 'string') path.push(root.key.value);
    else if (root.kind === 'index' && root.key.kind === 'number') path.push(root.key.digits);
    else return { root, path: path.reverse() };
    root = root.target;
  }
}

export function isTemplatePart(node: SyntaxNode): node is TemplatePart {
  return node.kind === 'text' || node.kind === 'interpolation' || node.kind === 'if' || 'body' in node;
}

export function childNodes(node: SyntaxNode): readonly SyntaxNode[] {
  switch (node.kind) {
    case 'string':
    case 'number':
    case 'bool':
    case 'null':
    case 'variable':
    case 'splat-item':
    case 'text':
      return [];
    case 'missing':
      return node.partial ? [node.partial] : [];
    case 'template':
      return node.parts;
    case 'interpolation':
      return [node.expression];
    case 'if':
      return [node.condition, ...node.whenTrue, ...node.whenFalse];
    case 'tuple':
      return node.items;
    case 'object':
      return node.items.flatMap(({ key, value }) => [key, value]);
    case 'attribute':
      return [node.target];
    case 'index':
      return [node.target, node.key];
    case 'splat':
      return [node.target, node.each];
    case 'call':
      return node.args;
    case 'unary':
      return [node.operand];
    case 'binary':
      return [node.left, node.right];
    case 'conditional':
      return [node.condition, node.whenTrue, node.whenFalse];
    case 'parentheses':
      return [node.inner];
    case 'for':
      if ('body' in node) return [node.collection, ...node.body];
      return [node.collection, node.key, node.value, node.condition].filter((child) => child !== undefined);
  }
}
