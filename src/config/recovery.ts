import path from 'node:path';
import { checkConfig } from './schema/parse-config.ts';
import { CONFIG } from './schema/schema.ts';
import { shapeOf } from './schema/structure.ts';
import type { Block, Body } from '../hcl/syntax/ast.ts';
import { parseHclJson } from '../hcl/syntax/json.ts';
import { parseTolerantly, type TolerantParse } from '../hcl/syntax/parser.ts';
import { isCode, parseModuleSource } from '../module/files.ts';
import { asFailure, type Problem } from '../support/diagnostic.ts';
import { remember } from '../support/memo.ts';
import type { SourceFile } from '../support/source.ts';

/** Each costs another pass over the file. Text with more is hardly a config. */
const MAX_MISFITS = 100;

const syntaxTrees = new WeakMap<SourceFile, TolerantParse>();
const configs = new WeakMap<SourceFile, TolerantParse>();

export const isHcl = (file: string): boolean => /\.(hcl|tf|tofu|tfvars)(\.json)?$/.test(file);

/** As much of a file as parses, and its syntax errors. */
export function recoveredSyntax(source: SourceFile): TolerantParse {
  return remember(syntaxTrees, source, () =>
    source.path.endsWith('.json') ? parseJson(source) : parseTolerantly(source),
  );
}

/** As much of a config file as can be evaluated: an attribute or block that does not fit the schema is left out too. */
export function recoveredConfig(source: SourceFile): TolerantParse {
  return remember(configs, source, () => {
    const syntax = recoveredSyntax(source);
    const problems = [...syntax.problems];
    let { body } = syntax;
    for (let count = 0; count < MAX_MISFITS; count++) {
      const misfit = misfitIn(body);
      if (!misfit) return { body, problems };
      const start = misfit.range?.start ?? 0;
      // What a block seems to lack may be a line that is misspelled or half typed.
      if (!blockAt(body, start)?.body.incomplete) problems.push(misfit);
      body = without(body, start);
    }
    return { body: nothingOf(source), problems };
  });
}

function misfitIn(body: Body): Problem | undefined {
  try {
    checkConfig(body);
    return undefined;
  } catch (error) {
    return asFailure(error).problem;
  }
}

function blockAt({ blocks }: Body, start: number): Block | undefined {
  const block = blocks.find(({ range }) => range.start <= start && start < range.end);
  return block && (block.range.start === start ? block : blockAt(block.body, start));
}

/** Leaves out the attribute or block that starts at an offset. */
function without(body: Body, start: number): Body {
  const holder = body.blocks.find(({ range }) => range.start < start && start < range.end);
  if (holder) {
    const rest = { ...holder, body: without(holder.body, start) };
    return { ...body, blocks: body.blocks.map((block) => (block === holder ? rest : block)) };
  }
  return {
    range: body.range,
    attributes: new Map([...body.attributes].filter(([, { range }]) => range.start !== start)),
    blocks: body.blocks.filter(({ range }) => range.start !== start),
    incomplete: true,
  };
}

/** JSON is read whole or not at all. */
function parseJson(source: SourceFile): TolerantParse {
  try {
    const isModule = isCode(path.basename(source.path));
    const shape = source.path.endsWith('.hcl.json') ? shapeOf(CONFIG) : new Map();
    return { body: isModule ? parseModuleSource(source) : parseHclJson(source, shape), problems: [] };
  } catch (error) {
    return { body: nothingOf(source), problems: [asFailure(error).problem] };
  }
}

const nothingOf = (file: SourceFile): Body => ({
  attributes: new Map(),
  blocks: [],
  range: { file, start: 0, end: file.text.length },
  incomplete: true,
});
