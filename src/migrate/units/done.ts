import path from 'node:path';
import { localsBlockOf } from '../../config/load/locals.ts';
import { ifValid } from '../../support/diagnostic.ts';
import { namesIn, readSource } from '../../support/fs/files.ts';
import { parseHcl } from '../../hcl/syntax/parser.ts';
import { ancestorsOf, isWithin, relativePath } from '../../support/fs/paths.ts';
import { allEqual, argumentOf, canonical } from '../model/syntax.ts';
import type { FoundUnit, UnitSet } from './find.ts';

export const FOLDER = '_envcommon';

/** Why a unit needs no shared file: it has one, or it has the layout that a migration gives to root modules. */
export function whyDone(root: string, unit: FoundUnit, { units }: UnitSet): string | undefined {
  const { file, dir } = unit.config;
  const shared = file.includes().find((each) => path.basename(path.dirname(each.file.path)) === FOLDER);
  if (shared) return `${relativePath(root, shared.file.path)} is included already`;
  const locals = [...file.locals.keys()].join();
  const inputs = units.map(({ config }) => argumentOf(config.file.body, 'inputs'));
  const leavesItToEnv =
    locals === 'env'
      ? argumentOf(localsBlockOf(file.body), 'env')?.kind !== 'string'
      : locals === '' && allEqual(inputs.map((each) => each && canonical(each)));
  const envFile = leavesItToEnv && envFileAbove(root, dir);
  return envFile ? `what differs is in ${envFile} already` : undefined;
}

/** The name of an `env.hcl` that sets `name`, as ours do. */
function envFileAbove(root: string, dir: string): string | undefined {
  const setsName = (file: string): boolean =>
    ifValid(() => argumentOf(localsBlockOf(parseHcl(readSource(file))), 'name')) !== undefined;
  return ancestorsOf(path.dirname(dir))
    .filter((folder) => isWithin(root, folder))
    .flatMap((folder) =>
      namesIn(folder).filter((name) => /^env(-.+)?\.hcl$/.test(name) && setsName(path.join(folder, name))),
    )
    .at(0);
}
