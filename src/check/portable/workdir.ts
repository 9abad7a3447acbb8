import path from 'node:path';
import { LOCAL } from '../../backends/local/local.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { isToolUnit } from '../../config/tool.ts';
import { blocksOf, moduleFilesIn } from '../../module/files.ts';
import { localSourceOf } from '../../module/module.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { isFile, namesIn } from '../../support/fs/files.ts';
import { isWithin } from '../../support/fs/paths.ts';
import { type Location, locationOf, type LocationOptions } from '../../workdir/location.ts';
import { lacksVersion } from '../../workdir/sources/chosen-version.ts';
import { stateAddressOf } from '../../workdir/states/address.ts';
import { localStateOf } from '../../workdir/states/local.ts';
import { BEFORE_1_0, doubtful, notPortable, type Obstacle, since } from './releases.ts';

const ABSOLUTE_PATH =
  'Give the local backend an absolute path, such as "${get_terragrunt_dir()}/terraform.tfstate".';

/** In where a unit runs and where it keeps its state. Looks for a local state, and reads none. May suspend. */
export function obstaclesInWorkdir(unit: UnitConfig, options: LocationOptions): Obstacle[] {
  const location = ifValid(() => (isToolUnit(unit.settings()) ? undefined : locationOf(unit, options)));
  if (!location) return [];
  const { source } = location;
  const inState = ifValid(() => inLocalState(unit, location, options)) ?? [];
  if (!source) return [...inState, ...modulesOutside(unit)];
  if (!lacksVersion(source.address)) return inState;
  return [
    ...inState,
    { what: 'A tfr:// source without ?version=', range: source.range, releases: since('1.1') },
  ];
}

function inLocalState(unit: UnitConfig, location: Location, options: LocationOptions): Obstacle[] {
  const { source, workdir, unitDir } = location;
  const known = stateAddressOf(unit, options);
  // The backend of a module that is not fetched is unknown, but a state in the unit's folder tells.
  const mayBeLocal = !known && !unit.settings().block('remote_state');
  const local = mayBeLocal ? localStateOf(location, { type: LOCAL, settings: new Map() }) : known?.local;
  if (!local) return [];
  const isLost = (written: string, place: string): boolean =>
    source ? path.resolve(workdir, written) !== place : !path.isAbsolute(written);
  const fileIsLost = isLost(local.configured.file, local.file);
  const kept = [
    ...(fileIsLost ? [local.file] : []),
    ...(isLost(local.configured.workspaces, local.workspaces) ? namesIn(local.workspaces) : []).map((name) =>
      path.join(local.workspaces, name, 'terraform.tfstate'),
    ),
  ].find(isFile);
  const range =
    unit.settings().block('remote_state')?.range ?? source?.range ?? known?.range ?? unit.file.own.range;
  const detail = 'It would copy the state into its cache, write to the copy, and later overwrite that.';
  const fix =
    kept && kept !== local.file ? 'Give the local backend an absolute workspace_dir.' : ABSOLUTE_PATH;
  if (kept) {
    if (!source) return [{ what: 'A local state at a relative path', range, releases: BEFORE_1_0, fix }];
    const summary = `Terragrunt would not keep the local state ${path.relative(unitDir, kept)} up to date`;
    return [notPortable({ summary, detail, fix, range })];
  }
  const summary = 'The first apply will put a local state where Terragrunt would not keep it up to date';
  return known && fileIsLost ? [doubtful({ summary, detail, fix, range })] : [];
}

/** From 1.0 on, a unit without a source runs in a copy of its folder. */
function modulesOutside({ loader, file }: UnitConfig): Obstacle[] {
  const dir = path.dirname(loader.originalOf(file.path));
  const blocks = moduleFilesIn(dir).flatMap(
    (name) => ifValid(() => blocksOf(loader.readHcl(name), loader.caches)) ?? [],
  );
  return blocks.flatMap((block) => {
    const called = localSourceOf(block);
    if (!called || path.isAbsolute(called) || isWithin(dir, path.resolve(dir, called))) return [];
    return {
      what: 'A module outside a unit that has no source',
      range: block.body.attributes.get('source')?.expression.range ?? block.headerRange,
      releases: BEFORE_1_0,
      fix: 'Give the unit a source that holds both folders, as in source = "..//app".',
    };
  });
}
