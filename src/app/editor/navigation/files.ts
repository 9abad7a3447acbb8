import path from 'node:path';
import type { ConfigFile } from '../../../config/load/config-file.ts';
import { isStackFile, STACK_NAME } from '../../../config/schema/stack-schema.ts';
import { parseSource } from '../../../config/sources/address.ts';
import type { Expression } from '../../../hcl/syntax/ast.ts';
import { isSequence, type Value } from '../../../hcl/values/value.ts';
import { moduleFilesIn } from '../../../module/files.ts';
import { ifValid } from '../../../support/diagnostic.ts';
import type { SourceRange } from '../../../support/source.ts';
import type { EditorProject } from '../editor-project.ts';
import { outsideLoops } from '../subject/loops.ts';
import { dependencyNamed } from '../subject/outputs.ts';
import { argumentUse, attributeUse, baseOf, type PathUse } from '../subject/paths.ts';
import { type Subject, touches } from '../subject/subject.ts';
import { evaluated } from '../subject/views.ts';

/** The text is not needed to place the start of a file, which may be large or binary. */
export function startOf({ loader }: EditorProject, file: string): SourceRange {
  return { file: { path: loader.originalOf(file), text: '' }, start: 0, end: 0 };
}

/** The files that a path, a call that reads one, or the header of a block with one leads to. */
export async function filesNamedBy(
  project: EditorProject,
  file: ConfigFile,
  subject: Subject,
): Promise<string[]> {
  const block = subject.blocks.at(-1);
  if (block?.type === 'dependency' && !subject.attribute)
    return (
      (await evaluated(() => [dependencyNamed(file, block.labels[0] ?? '')?.configPath() ?? []].flat())) ?? []
    );
  for (const [expression, use] of pathsAround(subject)) {
    if (use === 'source' && block?.type === 'terraform') {
      const local = await evaluated(() => filesAt(file, expression, subject, use));
      return local?.length ? local : fetchedModule(project, file);
    }
    const found = await evaluated(() => filesAt(file, expression, subject, use));
    if (found?.length) return found;
  }
  return [];
}

/** Innermost first. With no use, only an absolute path counts. */
function pathsAround({
  blocks,
  attribute,
  nodes,
  expression,
  range,
}: Subject): [Expression, PathUse | undefined][] {
  const block = blocks.at(-1);
  const attributes = attribute ? [attribute] : [...(block?.body.attributes.values() ?? [])];
  const inCalls = nodes.toReversed().flatMap((node): [Expression, PathUse | undefined][] => {
    const [first] = node.kind === 'call' ? node.args : [];
    const use = node.kind === 'call' ? argumentUse(node.name) : undefined;
    if (node.kind !== 'call' || !use) return [];
    if (use === 'above') return [[node, undefined]];
    return first && range.start <= first.range.end ? [[first, use]] : [];
  });
  const inAttributes = attributes.flatMap(({ name, expression: value }): [Expression, PathUse][] => {
    const use = attributeUse(block?.type, name);
    if (!use || (!attribute && use === 'unit-file' && block?.type !== 'include')) return [];
    const item = value.kind === 'tuple' && value.items.find((each) => touches(each.range, range.start));
    return [[item || value, use]];
  });
  const template = nodes.findLast((node) => node.kind === 'template') ?? expression;
  return [
    ...inCalls,
    ...inAttributes,
    ...(template ? [[template, undefined] satisfies [Expression, undefined]] : []),
  ];
}

function filesAt(
  file: ConfigFile,
  written: Expression,
  { loops }: Subject,
  use: PathUse | undefined,
): string[] {
  const { loader } = file.unit;
  return textsIn(file.evaluate(outsideLoops(written, loops).expression)).flatMap((text) => {
    if (use === 'source') return ifValid(() => sourceFile(file, text)) ?? [];
    if (!use && !path.isAbsolute(text)) return [];
    const target = path.resolve(baseOf(file, use ?? 'file'), text);
    if (use === 'config') return loader.configAt(target) ?? [];
    return loader.kindOf(target) === 'file' ? target : [];
  });
}

function textsIn(value: Value): string[] {
  if (isSequence(value)) return value.items.flatMap(textsIn);
  return value.kind === 'string' ? [value.value] : [];
}

/** An editor opens a file, not a folder. */
function sourceFile({ dir, path: holder, unit: { loader } }: ConfigFile, text: string): string | undefined {
  const address = parseSource(text, dir);
  if (address.kind !== 'local') return undefined;
  const folder = path.join(address.root, address.subdir);
  if (loader.kindOf(folder) !== 'folder') return undefined;
  if (!isStackFile(holder)) return mainFileIn(folder);
  return loader.configAt(folder) ?? loader.configAt(path.join(folder, STACK_NAME));
}

async function fetchedModule(project: EditorProject, file: ConfigFile): Promise<string[]> {
  const module = await project.moduleOf(file.unit);
  const [declared] = [...(module?.variables.values() ?? []), ...(module?.outputs.values() ?? [])];
  return declared ? [mainFileIn(path.dirname(declared.range.file.path)) ?? []].flat() : [];
}

function mainFileIn(folder: string): string | undefined {
  const files = moduleFilesIn(folder);
  return files.find((file) => path.basename(file).startsWith('main.')) ?? files[0];
}
