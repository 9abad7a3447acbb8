import path from 'node:path';
import type { Value } from '../../hcl/values/value.ts';
import { Diagnostic, locate, type Problem } from '../../support/diagnostic.ts';
import type { SourceRange } from '../../support/source.ts';
import { MERGE_STRATEGIES } from '../schema/schema.ts';
import type { Section } from '../schema/section.ts';
import type { ConfigFile } from './config-file.ts';
import { configValue, lazyObject } from './config-value.ts';
import { suggestPath } from '../../support/fs/suggest-path.ts';

export interface Include {
  /** Empty for a bare include. */
  readonly name: string;
  readonly file: ConfigFile;
  readonly strategy: (typeof MERGE_STRATEGIES)[number];
  readonly exposed: boolean;
  readonly range: SourceRange;
}

export function resolveIncludes(includer: ConfigFile, blocks: readonly Section[]): Include[] {
  const includes = blocks.map((block) => resolveInclude(includer, block));
  for (const block of blocks) {
    const first = blocks.find(({ name }) => name === block.name);
    if (!first || first === block) continue;
    includer.unit.warn({
      summary: `This file has more than one include "${block.name}" block`,
      detail: 'Each is merged in its turn, and the label names the last.',
      fix: 'Give each its own label.',
      range: block.range,
      notes: [{ message: 'The other is here', range: first.range }],
    });
  }
  return includes;
}

function resolveInclude(includer: ConfigFile, block: Section): Include {
  const range = block.rangeOf('path');
  // A shared file serves units at any depth, so its path cannot start from theirs.
  const dir = path.dirname(includer.path);
  const target = includer.unit.loader.resolve(dir, block.string('path'));
  const kind = includer.unit.loader.kindOf(target);
  if (kind !== 'file' || target === includer.path)
    throw new Diagnostic({ ...badPath(dir, target, kind), range });
  const file = includer.unit.openFile(target, { kind: 'include', by: includer, range });
  locate(range, () => file.body);
  return {
    name: block.name,
    file,
    strategy: block.choice('merge_strategy', MERGE_STRATEGIES) ?? 'shallow',
    exposed: block.bool('expose') ?? false,
    range,
  };
}

function badPath(dir: string, target: string, kind: 'file' | 'folder' | undefined): Problem {
  const fix = 'Name the shared file, as in find_in_parent_folders("root.hcl").';
  if (kind === 'file') return { summary: `${target} includes itself`, fix };
  if (kind === 'folder') return { summary: `The included path ${target} is a folder, not a file`, fix };
  return {
    summary: `The included file ${target} does not exist`,
    fix: suggestPath(dir, target) ?? 'Correct the path. A relative one starts from the folder of this file.',
  };
}

/** The `include` variable. A lone bare include is that variable itself. */
export function includeVariable(includes: readonly Include[]): Value {
  const labelled = [...new Map(includes.map((include) => [include.name, include])).values()];
  const values = new Map(
    labelled.flatMap(({ name, file, exposed }) => (exposed ? [[name, () => configValue(file)]] : [])),
  );
  const bare = includes.length === 1 && values.get('');
  if (bare) return bare();
  return lazyObject(values, (missing) => {
    const hidden = labelled.find(({ name, exposed }) => !exposed && (name === missing || name === ''));
    if (!hidden) return undefined;
    return {
      summary: `The included file ${hidden.file.path} is not exposed`,
      fix: 'Add expose = true to its include block.',
      notes: [{ message: 'It is included here', range: hidden.range }],
    };
  });
}
