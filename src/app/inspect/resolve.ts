import path from 'node:path';
import { mockUsesIn, placedValues } from '../../config/dependencies/mocks.ts';
import { configValue } from '../../config/load/config-value.ts';
import { renderHcl, requireRoomToRender, withMetadata, withNullsForUnknowns } from '../../config/render.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import { toJson } from '../../hcl/values/json.ts';
import { isWhollyKnown, objectValue } from '../../hcl/values/value.ts';
import type { UnitParts } from '../../run/unit/session.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { writePrivately } from '../../support/fs/secret-files.ts';
import type { FrontEnd } from '../front-end.ts';
import { openUnit } from '../project.ts';
import type { ProjectRequest, UnitsRequest } from '../request.ts';
import { forEachUnit } from '../select/each-unit.ts';
import { withSession } from '../session.ts';

interface Rendering {
  readonly format: 'hcl' | 'json';
  /** In JSON, names the file that each value comes from. */
  readonly metadata: boolean;
  /** Writes it to this file of each unit's folder, in place of handing it over. */
  readonly file?: string;
}

/** Hands over each unit's config, with includes merged and every value resolved. Resolves to the exit code. */
export function renderConfigs(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  { format, metadata, file }: Rendering,
  take: (text: string) => void,
): Promise<number> {
  const render = async ({ unit }: UnitParts): Promise<void> => {
    const unknown = await unit.resolve((settings) => {
      unit.file.evaluateLocals();
      return [...placedValues(settings)].flatMap(({ value, place }) => (isWhollyKnown(value) ? [] : place));
    });
    if (unknown.length > 0)
      unit.loader.options.log(
        'warn',
        `${relativePath(frontEnd.cwd, unit.file.path)}: outputs that are not known yet are shown as ${format === 'hcl' ? 'known_after_apply' : 'null'}, in ${unknown.join(', ')}`,
      );
    const text = await unit.resolve(() => {
      requireRoomToRender(unit.file);
      if (format === 'hcl') return renderHcl(unit.file);
      return `${toJson(withNullsForUnknowns(metadata ? withMetadata(unit.file) : configValue(unit.file)))}\n`;
    });
    // Inputs may hold secrets.
    if (file) writePrivately(path.resolve(unit.dir, file), text);
    else take(text);
  };
  return forEachUnit(frontEnd, request, 'render', render, { needsFolders: file !== undefined });
}

/** The inputs of the unit in the folder as JSON, and the names of the dependencies whose mocks stand in for outputs. */
export async function resolveInputs(
  frontEnd: FrontEnd,
  request: ProjectRequest,
): Promise<{ json: string; mocks: string[] }> {
  const { project, configPath } = await openUnit(frontEnd, request, 'render');
  return withSession(project, { showsConfigOnly: true }, (session) =>
    session.open(configPath, ['render'], { readOnly: true }).resolve((settings) => ({
      json: toJson(objectValue(entriesOf(settings.value('inputs')))),
      mocks: [...new Set(mockUsesIn(settings).map(({ mock }) => mock.block.name))].sort(),
    })),
  );
}

/** Hands over each unit's working folder, engine and role, under Terragrunt's keys. Resolves to the exit code. */
export function describeUnits(
  frontEnd: FrontEnd,
  request: UnitsRequest,
  command: string,
  take: (info: Readonly<Record<string, string>>) => void,
): Promise<number> {
  return forEachUnit(frontEnd, request, command, async ({ unit, setup, engine }) => {
    // Scripts go on to use the working folder, so it has to be there.
    const { downloadDir, workdir } = await setup.locked(() => setup.prepare());
    const info = await unit.resolve((settings) => ({
      config_path: unit.file.path,
      download_dir: downloadDir,
      iam_role: unit.credentials.roleIn(settings)?.arn ?? '',
      terraform_binary: engine.options.tfPath ?? (settings.string('terraform_binary') || engine.path()),
      terraform_command: unit.context.command,
      working_dir: workdir,
    }));
    take(info);
  });
}
