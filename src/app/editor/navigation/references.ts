import path from 'node:path';
import { type OutputRead, outputReadsOf } from '../../../config/dependencies/output-reads.ts';
import type { UnitConfig } from '../../../config/load/unit.ts';
import { isCode } from '../../../module/files.ts';
import { remember } from '../../../support/memo.ts';
import type { SourceRange } from '../../../support/source.ts';
import type { EditorProject } from '../editor-project.ts';
import { outputAt, type UnitOutput } from '../subject/outputs.ts';
import { subjectAt, touches } from '../subject/subject.ts';
import { askUnits, evaluated } from '../subject/views.ts';
import { distinct } from './definition.ts';

const readsByUnit = new WeakMap<UnitConfig, Promise<OutputRead[] | undefined>>();

/**
 * Each place that reads an output by name. From a read or a mock, that is the output of one unit. From an `output`
 * block, it is that of every unit which has the module.
 */
export async function referencesAt(
  project: EditorProject,
  file: string,
  offset: number,
  withDeclaration = false,
): Promise<SourceRange[]> {
  const isDeclaration = isCode(path.basename(file));
  const outputs = await (isDeclaration ? outputsDeclaredAt : outputsReadAt)(project, file, offset);
  if (outputs.length === 0) return [];
  const wanted = new Set(outputs.map(({ configPath, name }) => `${configPath}\0${name}`));
  const found: SourceRange[] = [];
  for (const unit of await project.dependentsOf(outputs.map(({ configPath }) => configPath))) {
    const reads = await remember(readsByUnit, unit, () => evaluated(() => outputReadsOf(unit)));
    for (const { configPath, output, range } of reads ?? [])
      if (output !== undefined && wanted.has(`${configPath}\0${output}`)) found.push(range);
  }
  if (!withDeclaration) return distinct(found);
  // Those from an `output` block are all declared by it.
  for (const { configPath, name = '' } of isDeclaration ? outputs.slice(0, 1) : outputs) {
    const declared = (await project.moduleOf(project.unitAt(configPath)))?.outputs.get(name);
    if (declared) found.push(declared.range);
  }
  return distinct(found);
}

async function outputsDeclaredAt(
  project: EditorProject,
  file: string,
  offset: number,
): Promise<UnitOutput[]> {
  const block = project
    .syntaxOf(file)
    ?.blocks.find(({ type, range }) => type === 'output' && touches(range, offset));
  const name = block?.labels[0];
  if (name === undefined) return [];
  return (await project.unitsOf(file)).map((unit) => ({ configPath: unit.file.path, name }));
}

async function outputsReadAt(project: EditorProject, file: string, offset: number): Promise<UnitOutput[]> {
  const body = project.syntaxOf(file);
  const subject = body && subjectAt(body, offset);
  if (!subject) return [];
  const { answers } = await askUnits(project, file, (view) => evaluated(() => outputAt(view, subject)), {
    ofAll: true,
  });
  return answers.filter(({ name }) => name !== undefined);
}
