import path from 'node:path';
import { resourceMoves } from '../../graph/moves/moves.ts';
import { Draft } from '../../moves/edit/draft.ts';
import { movesFileOf, record } from '../../moves/edit/record.ts';
import { folderOf, type Scope, stackConfigs, type Surveyed, surveyUnits } from '../../moves/edit/survey.ts';
import { usesIn } from '../../moves/edit/uses.ts';
import { refuseUnsaved } from '../../run/state/unsaved.ts';
import { Diagnostic, ifValid } from '../../support/diagnostic.ts';
import { fsFailure, readBytes, realPath } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { removeAllBut } from '../../workdir/stacks/clean.ts';
import type { FrontEnd } from '../front-end.ts';
import type { ProjectRequest } from '../request.ts';
import { filesThatStay, refuseLoss } from './loss.ts';
import { noteStaleFiles, openScope, refuseGenerated, requireInside, requireUnit } from './scope.ts';

/** Deletes a unit's folder, and records what is to become of its resources. */
export async function removeUnit(
  frontEnd: FrontEnd,
  request: ProjectRequest,
  given: { readonly unit: string; readonly resources: 'destroy' | 'forget' },
): Promise<void> {
  const { cwd, log } = frontEnd;
  const { resources } = given;
  const name = (place: string): string => relativePath(cwd, place);
  const dir = path.resolve(cwd, given.unit);
  const scope = openScope(frontEnd, request, dir);
  requireUnit(scope, dir);
  requireInside(scope, dir);
  refuseGenerated(scope, dir);
  const units = await surveyUnits(scope);
  const own = units.get(dir);
  const inner = [...units.keys()].filter((other) => other !== dir && isWithin(dir, other));
  if (!own || inner.length > 0)
    throw new Diagnostic({
      summary:
        inner.length > 0
          ? `${name(dir)} holds other units: ${inner.map(name).join(', ')}`
          : `${name(dir)} is not a unit of its own`,
      fix: 'Remove one unit at a time, each by its own folder.',
    });
  refuseUnsaved(dir);
  await refuseProtected(own);
  await refuseNeeded(frontEnd, scope, dir, units);
  const file = await movesFileOf(scope, [dir, path.dirname(dir)]);
  const entry = resourceMoves(file.moves).find(({ from, to }) => from === dir || to === dir);
  if (entry)
    throw new Diagnostic({
      summary: `An entry of ${file.path} moves ${entry.address} ${entry.from === dir ? 'out of' : 'into'} ${name(dir)}`,
      fix: 'Apply that move and remove its entry. Then remove the unit.',
    });
  const staying = filesThatStay(scope, dir);
  await refuseLoss(scope, dir, staying);

  await Draft.make((draft) =>
    Promise.resolve(record(draft, file.path, { kind: 'removal', from: dir, resources })),
  );
  noteStaleFiles(frontEnd, scope, dir);
  try {
    removeAllBut(dir, (place) => staying.includes(place));
  } catch (error) {
    throw fsFailure(`The removal is recorded, but some of ${dir} is left for you to delete`, error);
  }
  const fate =
    resources === 'destroy' ? 'destroys its resources' : 'forgets its resources, and leaves them standing';
  log(
    'info',
    `Deleted ${name(dir)}, and recorded that in ${name(file.path)}. Commit both: the next apply ${fate}.`,
  );
  if (staying.length > 0)
    log('info', `Its local state stays for that apply: ${staying.map(name).join(', ')}`);
}

async function refuseProtected({ config }: Surveyed): Promise<void> {
  const range = await config.resolve(
    (settings) => settings.bool('prevent_destroy') && settings.rangeOf('prevent_destroy'),
  );
  if (range)
    throw new Diagnostic({
      summary: 'Cannot remove a unit with prevent_destroy',
      fix: 'Lift it in a change of its own, and then remove the unit.',
      range,
    });
}

async function refuseNeeded(
  { log }: FrontEnd,
  scope: Scope,
  dir: string,
  units: ReadonlyMap<string, Surveyed>,
): Promise<void> {
  const name = (place: string): string => relativePath(scope.cwd, place);
  const real = realPath(dir);
  const isInside = (place: string): boolean => isWithin(real, ifValid(() => realPath(place)) ?? place);
  const others = [...units.values()].filter(({ config }) => config.dir !== dir);
  const uses = await usesIn(scope, [...others.map(({ config }) => config), ...stackConfigs(scope)], dir);
  const needs = [
    ...others.flatMap(({ config, targets }) =>
      targets.filter((target) => isInside(folderOf(target))).map(({ range }) => ({ by: config.dir, range })),
    ),
    ...uses
      .filter(({ exists, destination }) => exists && isInside(destination.place))
      .map(({ reader, mention }) => ({ by: reader.config?.unit.dir ?? reader.dir, range: mention.range })),
    ...others.flatMap(({ config }) =>
      [...config.filesRead].some(isInside) ? { by: config.dir, range: undefined } : [],
    ),
  ].filter(({ by }) => !isWithin(dir, by));
  if (needs[0])
    throw new Diagnostic({
      summary: `${name(dir)} is needed by ${[...new Set(needs.map(({ by }) => name(by)))].join(', ')}`,
      fix: 'Take out what names it, or remove those first.',
      range: needs[0].range,
    });
  for (const {
    config,
    edgeProblems: [problem],
  } of others) {
    if (!problem) continue;
    const summary = `Cannot tell whether ${name(config.dir)} needs ${name(dir)}: ${problem.summary}`;
    // Some folders never evaluate where they lie, as those that a stack copies, and they must not block every removal.
    const texts = [config.file, ...config.opened.values()].map((file) => readBytes(file.path));
    if (texts.some((text) => text.includes(path.basename(dir))))
      throw new Diagnostic({ ...problem, summary });
    log('warn', summary);
  }
}
