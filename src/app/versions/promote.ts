import path from 'node:path';
import type { Promotion } from '../../report/values/promotion.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { realPath } from '../../support/fs/files.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { suggestedStateCommand } from '../../support/shell/suggested-command.ts';
import { positionOf, textOf } from '../../support/source.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { settle } from '../../support/suspend.ts';
import { AlreadyReported, type FrontEnd } from '../front-end.ts';
import type { UnitsRequest } from '../request.ts';
import { type Edit, editedFiles, editFor, writeAll } from './edits.ts';
import type { EnvironmentUnits } from './environments.ts';
import { literalsBehind } from './literals.ts';
import type { Pin } from './pins.ts';
import { type Promoted, provePromotion } from './proof.ts';
import type { Survey } from './survey.ts';
import { openEnvironments } from './versions.ts';

/** Finds and proves the edits that give one environment the versions of another. With `write`, makes them. */
export async function promoteVersions(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  names: readonly string[],
  write: boolean,
): Promise<Promotion> {
  const { cwd } = frontEnd;
  const fix =
    'Name the environment to take versions from, then the one to change: terrafold promote dev prod';
  const opened = names.length === 2 ? await openEnvironments(frontEnd, request, names) : undefined;
  const [source, target] = opened?.environments ?? [];
  if (!opened || !source || !target) throw new Diagnostic({ summary: 'promote takes two environments', fix });
  const { survey, chosen } = opened;
  const shared = [...source.units.keys()].find((dir) => target.units.has(dir));
  if (shared)
    throw new Diagnostic({
      summary: `${relativePath(cwd, shared)} is in both ${source.name} and ${target.name}`,
      fix,
    });
  const wanted = [...target.units].filter(([dir]) => chosen.has(dir));
  if (wanted.length === 0)
    throw new Diagnostic({
      summary: `The filters take no unit of ${target.name}`,
      fix: 'Filters choose the units to change, as in --filter vpc.',
    });
  const problems = survey.problems.filter(
    ({ unit }) =>
      wanted.some(([dir]) => dir === unit) ||
      (source.units.has(unit) &&
        (chosen.has(unit) || wanted.some(([, name]) => name === source.units.get(unit)))),
  );
  if (problems.length > 0) {
    await frontEnd.report(problems);
    throw new AlreadyReported();
  }

  const promoted: Promoted[] = [];
  const skipped: Promotion['skipped'][number][] = [];
  const offered = survey.pins.filter(({ dir }) => source.units.has(dir));
  for (const pin of survey.pins.filter(({ dir }) => target.units.has(dir) && chosen.has(dir))) {
    const { to, reason } = versionFor(pin, target.units.get(pin.dir) ?? '', source, offered);
    const unit = relativePath(cwd, pin.dir);
    if (reason) skipped.push({ unit, reason });
    if (!to) continue;
    const edit = await editOf(survey, pin, to);
    if (edit) promoted.push({ pin, to, edit });
    // The pins of stacks come before those of their units.
    else if (promoted.some((one) => one.pin.kind === 'template' && isWithin(one.pin.dir, pin.dir)))
      skipped.push({
        unit,
        reason: "its stack's new source may set it, so generate the stack and look again",
      });
    else throw notFound(pin, unit, to);
  }
  const files = editedFiles(distinctEdits(promoted, cwd));
  const others =
    files.length > 0 ? await provePromotion(survey, request.project, target, promoted, files) : [];
  await admitSignals(true);
  if (write) writeAll(files);
  return {
    from: source.name,
    to: target.name,
    written: write && files.length > 0,
    changes: promoted
      .toSorted((a, b) => a.pin.dir.localeCompare(b.pin.dir, 'en'))
      .map(({ pin, to, edit: { range, text } }) => ({
        unit: relativePath(cwd, pin.dir),
        module: pin.module,
        from: pin.version ?? '',
        to,
        edit: {
          file: relativePath(cwd, range.file.path),
          line: positionOf(range).line,
          old: textOf(range),
          new: text,
        },
      })),
    skipped,
    alsoAffected: others.map((dir) => relativePath(cwd, dir)),
  };
}

/** Empty where there is nothing to do. A unit with no namesake, as in a second region, pairs by its last folder. */
function versionFor(
  pin: Pin,
  name: string,
  source: EnvironmentUnits,
  offered: readonly Pin[],
): { to?: string; reason?: string } {
  const named = (test: (other: string) => boolean): Pin[] =>
    offered.filter(({ dir, kind }) => kind === pin.kind && test(source.units.get(dir) ?? ''));
  const exact = named((other) => other === name);
  const twins = exact.length > 0 ? exact : named((other) => path.basename(other) === path.basename(name));
  if (pin.isLocal && twins.every(({ isLocal }) => isLocal)) return {};
  if (twins.length === 0) return { reason: `${source.name} has no such unit` };
  const versions = [
    ...new Set(twins.filter(({ module }) => module === pin.module).map(({ version }) => version)),
  ];
  const [to] = versions;
  if (versions.length === 0) return { reason: `${source.name} uses another module, ${twins[0]?.module}` };
  if (versions.length > 1) return { reason: `${source.name} has several such units, at different versions` };
  // Two sources with no version that we know may still differ, as in the query of an archive's URL.
  if (to === undefined) return { reason: `${source.name} pins no version` };
  if (to === pin.version) return {};
  return pin.version === undefined ? { reason: `it has no version to replace with ${to}` } : { to };
}

async function editOf({ parts }: Survey, pin: Pin, to: string): Promise<Edit | undefined> {
  const literals = await settle(() => literalsBehind(pin.leads(), parts));
  // The next generation would undo an edit to a copy.
  const lasting = literals.filter(({ range }) => !ancestorsOf(range.file.path).some((dir) => parts.has(dir)));
  return editFor(lasting, pin.version ?? '', to);
}

function notFound(pin: Pin, unit: string, to: string): Diagnostic {
  const explain = suggestedStateCommand(['explain', 'terraform.source'], pin.dir);
  return new Diagnostic({
    summary: `Cannot find the line that gives ${unit} the version ${pin.version}`,
    detail:
      "It is computed, or comes from an environment variable or a stack's remote source. Nothing was written.",
    fix: `Set ${to} by hand, or leave the unit out with --filter.${pin.kind === 'module' ? ` To trace the value, run: ${explain}` : ''}`,
    range: pin.range,
  });
}

function distinctEdits(promoted: readonly Promoted[], cwd: string): Edit[] {
  const byPlace = new Map<string, Promoted>();
  for (const one of promoted) {
    const { range, text } = one.edit;
    const place = `${range.start} ${realPath(range.file.path)}`;
    const other = byPlace.get(place);
    if (other && other.edit.text !== text)
      throw new Diagnostic({
        summary: `${relativePath(cwd, other.pin.dir)} needs ${other.to} here, and ${relativePath(cwd, one.pin.dir)} needs ${one.to}`,
        fix: 'Give each unit a version of its own. Nothing was written.',
        range,
      });
    byPlace.set(place, one);
  }
  return [...byPlace.values()].map(({ edit }) => edit);
}
