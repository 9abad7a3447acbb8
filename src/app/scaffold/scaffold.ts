import path from 'node:path';
import { CONFIG_NAMES } from '../../config/load/loader.ts';
import { VALUES_NAME } from '../../config/load/values-file.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import { parseSource } from '../../config/sources/address.ts';
import { engineKindNamed } from '../../engine/locate.ts';
import type { Body } from '../../hcl/syntax/ast.ts';
import { moduleFilesIn, parseModuleFile } from '../../module/files.ts';
import { interfaceIn } from '../../module/interface.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isFile } from '../../support/fs/files.ts';
import { ancestorsOf } from '../../support/fs/paths.ts';
import type { Log } from '../../support/log.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { settle } from '../../support/suspend.ts';
import { SourceFetcher } from '../../workdir/sources/fetcher.ts';
import { describeSource, expandSubdir } from '../../workdir/sources/folder.ts';
import { type Contents, readContents } from '../../workdir/stacks/copy.ts';
import type { FrontEnd } from '../front-end.ts';
import { type ScaffoldRequest, type Settings, settingsOf } from './settings.ts';
import { sourceFor } from './source.ts';
import { unitFileFor } from './unit-file.ts';
import { valuesFileFor } from './values-file.ts';
import { isTaken, refuseTaken, writeNew } from './write.ts';

const UNIT_NAME = 'terragrunt.hcl';
const UNIT_AND_STACK_NAMES = [...CONFIG_NAMES, STACK_NAME];

export const noTemplates = (summary: string): Diagnostic =>
  new Diagnostic({
    summary,
    detail: 'Terrafold does not render Boilerplate templates.',
    fix: "Use Terragrunt's own scaffold command for it. The result works here.",
  });

/** Writes a unit for a module, or copies a unit or a stack. Resolves to the files that it wrote. */
export async function scaffold(frontEnd: FrontEnd, request: ScaffoldRequest): Promise<string[]> {
  const { cwd, env, log } = frontEnd;
  const folder = path.resolve(cwd, request.folder ?? '.');
  const settings = settingsOf(request, cwd, log);
  refuseTaken(folder, UNIT_AND_STACK_NAMES);
  const source = await sourceFor(folder, request.source, settings, frontEnd);
  const address = parseSource(source, folder);
  const engine = engineKindNamed(request.tfPath, folder, env);

  const fetcher = new SourceFetcher(frontEnd.processes);
  try {
    const root = await fetcher.fetch(address, { env, engine, log });
    const from = expandSubdir(root, address.subdir, describeSource(address));
    if (['.boilerplate', 'boilerplate.yml'].some((name) => isTaken(path.join(from, name))))
      throw noTemplates('This source has a Boilerplate template');
    const contents = await settle(() =>
      UNIT_AND_STACK_NAMES.some((name) => isFile(path.join(from, name)))
        ? copyOf(from, folder, address.kind === 'local' ? undefined : root, log)
        : unitFor(from, source, engine === 'opentofu', () => rootFileFor(folder, settings, log)),
    );
    await admitSignals(true);
    writeNew(folder, contents);
    return [...contents.keys()].map((name) => path.join(folder, name));
  } finally {
    await fetcher.dispose();
  }
}

const newFile = (text: string): { bytes: Buffer; mode: number } => ({
  bytes: Buffer.from(text),
  mode: 0o666,
});

function unitFor(
  module: string,
  source: string,
  isOpenTofu: boolean,
  rootFile: () => string | undefined,
): Contents {
  if (moduleFilesIn(module).length === 0)
    throw new Diagnostic({
      summary: 'This source holds no module, unit or stack',
      fix: 'Name the folder that has the .tf files, as in REPOSITORY//modules/vpc.',
    });
  const { variables, problems } = interfaceIn(module, isOpenTofu);
  if (problems[0]) throw new Diagnostic(problems[0]);
  return new Map([[UNIT_NAME, newFile(unitFileFor(source, rootFile(), [...variables.values()]))]]);
}

function rootFileFor(folder: string, { includesRoot, rootFileName }: Settings, log: Log): string | undefined {
  if (!includesRoot) return undefined;
  const names = rootFileName ? [rootFileName] : ['root.hcl', UNIT_NAME];
  const parents = ancestorsOf(path.dirname(folder));
  const found = names.find((name) => parents.some((parent) => isFile(path.join(parent, name))));
  const consequence = rootFileName ? 'The unit needs one before it can run' : 'The unit includes none';
  if (!found) log('warn', `There is no ${names[0]} in any parent folder. ${consequence}.`);
  return found ?? rootFileName;
}

function copyOf(from: string, folder: string, bound: string | undefined, log: Log): Contents {
  const contents = readContents(from, folder, bound);
  const bodies = [...contents.keys()]
    .filter((name) => /^[^./][^/]*\.hcl(\.json)?$/.test(name) && name !== VALUES_NAME)
    .map((name) => parseModuleFile(path.join(from, name)));
  for (const source of bodies.flatMap(sourcesOutside))
    log(
      'warn',
      `The copy names the source "${source}", which now starts from its new folder. Check that path.`,
    );
  if (isTaken(path.join(folder, VALUES_NAME))) {
    log('info', `Keeping the ${VALUES_NAME} that is there`);
    contents.delete(VALUES_NAME);
  } else if (!contents.has(VALUES_NAME)) {
    const text = valuesFileFor(bodies);
    if (text) contents.set(VALUES_NAME, newFile(text));
  }
  return contents;
}

const sourcesOutside = ({ blocks }: Body): string[] =>
  blocks.flatMap(({ body }) => {
    const source = body.attributes.get('source')?.expression;
    return source?.kind === 'string' && source.value.startsWith('..') ? source.value : [];
  });
