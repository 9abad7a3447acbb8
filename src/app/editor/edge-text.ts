import { isRead } from '../../config/load/calls.ts';
import { localsBlockOf } from '../../config/load/locals.ts';
import { recoveredConfig } from '../../config/recovery.ts';
import type { Block, Body, Expression } from '../../hcl/syntax/ast.ts';
import { descendantsOf, expressionsIn, references } from '../../hcl/syntax/walk.ts';
import { remember } from '../../support/memo.ts';
import { type SourceFile, textOf } from '../../support/source.ts';

/** What an edit to a config file may have changed. Each takes in those before it. */
const CHANGES = ['dependencies', 'includes', 'reads'] as const;
export type EdgeChange = (typeof CHANGES)[number];

export const widerOf = (one: EdgeChange, other = one): EdgeChange =>
  CHANGES.indexOf(one) > CHANGES.indexOf(other) ? one : other;

/** Given a label, these give the folder of one of the file's includes. */
const TAKE_LABELS = ['get_parent_terragrunt_dir', 'path_relative_to_include', 'path_relative_from_include'];

const TEXTS: Readonly<Record<EdgeChange, (body: Body) => string>> = {
  dependencies: (body) => textBehind(body, blocksIn(body, 'dependency', 'dependencies', 'feature')),
  includes: (body) => textBehind(body, blocksIn(body, 'include')),
  reads(body) {
    const reads = readsIn(body);
    const namesInclude = descendantsOf([...withLocals(body, reads).keys()]).some(
      (part) => part.kind === 'call' && TAKE_LABELS.includes(part.name) && part.args.length > 0,
    );
    return textBehind(body, namesInclude ? blocksIn(body, 'include') : [], reads);
  },
};

/** Undefined for an edit that touches none of them, nor a local behind them. */
export function edgeChange(before: SourceFile, now: SourceFile): EdgeChange | undefined {
  const [old, edited] = [recoveredConfig(before).body, recoveredConfig(now).body];
  return CHANGES.findLast((change) => TEXTS[change](old) !== TEXTS[change](edited));
}

interface EdgeVariables {
  /** All the variables that have a say in the file's edges. */
  readonly all: ReadonlySet<string>;
  /** Those that have a say in a path: that of a dependency, an include or a config that is read. */
  readonly inPaths: ReadonlySet<string>;
}

const variables = new WeakMap<Body, EdgeVariables>();

export function edgeVariablesOf(body: Body): EdgeVariables {
  return remember(variables, body, () => {
    const rootsBehind = (start: readonly Expression[]): Set<string> =>
      new Set([...withLocals(body, start).keys()].flatMap(references).map(({ root }) => root));
    const settings = blocksIn(body, 'dependency', 'dependencies', 'feature').flatMap((block) =>
      expressionsIn(block.body, (item) => !('name' in item) || item.name !== 'mock_outputs'),
    );
    const paths = [
      ...readsIn(body),
      ...blocksIn(body, 'include').flatMap((block) => expressionsIn(block.body)),
      ...blocksIn(body, 'dependency', 'dependencies').flatMap((block) =>
        ['config_path', 'paths'].flatMap((name) => block.body.attributes.get(name)?.expression ?? []),
      ),
    ];
    return { all: rootsBehind([...paths, ...settings]), inPaths: rootsBehind(paths) };
  });
}

const blocksIn = ({ blocks }: Body, ...types: string[]): Block[] =>
  blocks.filter(({ type }) => types.includes(type));

/** The settings that read other configs. */
const readsIn = (body: Body): Expression[] =>
  expressionsIn(body).filter((expression) => descendantsOf([expression]).some(isRead));

function textBehind(body: Body, blocks: readonly Block[], settings: readonly Expression[] = []): string {
  const reached = withLocals(body, [...blocks.flatMap((block) => expressionsIn(block.body)), ...settings]);
  const texts = [...blocks, ...reached.keys()].map(({ range }) => textOf(range));
  return [...reached.values(), ...texts].join('\0');
}

/** These expressions and the locals that they use, at any depth. Each of those locals comes with its name. */
function withLocals(body: Body, start: readonly Expression[]): Map<Expression, string> {
  const locals = [...(localsBlockOf(body)?.attributes.values() ?? [])];
  const reached = new Map(start.map((expression) => [expression, '']));
  for (const expression of reached.keys()) {
    for (const {
      root,
      path: [used],
    } of references(expression)) {
      if (root !== 'local') continue;
      for (const { name, expression: value } of locals)
        if (used === undefined || used.normalize() === name.normalize()) reached.set(value, name);
    }
  }
  return reached;
}
