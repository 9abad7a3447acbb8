import path from 'node:path';
import { codeOf, type CodeOptions } from '../../check/code/unit-code.ts';
import type { ConfigLoader } from '../../config/load/loader.ts';
import { secretsIn } from '../../config/origins/value-path.ts';
import type { Section } from '../../config/schema/section.ts';
import { EngineCommand } from '../../engine/command/command.ts';
import { completeCommand, extraBlocksFor, extraEnvironment } from '../../engine/command/extra-arguments.ts';
import { SENSITIVE, withMarks } from '../../hcl/values/marks.ts';
import { mapEntries, unknownValue } from '../../hcl/values/value.ts';
import type { Variable } from '../../module/interface.ts';
import { inspectModule } from '../../module/module.ts';
import { givenVariables, type ModuleVariables, variableArguments } from '../../module/tfvars.ts';
import type { WorkdirSetup } from '../../run/setup/workdir.ts';
import type { UnitParts } from '../../run/unit/session.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import type { SourceFile, SourceRange } from '../../support/source.ts';
import { generatedFilesOf } from '../../workdir/generate.ts';
import { type Location, moduleFolderOf } from '../../workdir/location.ts';
import { warning } from '../front-end.ts';
import type { Project } from '../project.ts';

/** Leaves the working folder alone. Reads through the loader, since a stack's unit may exist only in memory. */
export async function moduleVariablesOf(
  { unit, setup, events }: UnitParts,
  { locations, sessionRequest }: Project,
): Promise<ModuleVariables> {
  const { loader } = unit;
  const location = await unit.resolve(() => setup.location());
  const module = await fetchModule(setup, location, loader).catch(
    warning(events.log, 'Cannot read the module, so its tfvars files and sensitive variables are not known'),
  );
  // The unit's files are copied over the module's.
  const folders = module ? [location.unitDir, module] : [location.unitDir];
  const address = location.source?.address;
  const isRemote = address !== undefined && address.kind !== 'local';
  const nameOf = (file: string): string => {
    if (!path.isAbsolute(file)) return `the generated ${path.basename(file)}`;
    return isRemote && module && isWithin(module, file) ? `the module's ${relativePath(module, file)}` : file;
  };
  // From the module back to the root of its source.
  const up = (address?.subdir ?? '').split('/').flatMap((step) => (step ? '..' : []));
  const options: CodeOptions = {
    locations,
    tfPath: sessionRequest.engine?.tfPath,
    findSource: () => module && path.join(module, ...up),
  };
  return unit.resolve((settings) => {
    const generated = new Map<string, SourceFile>();
    const secretFiles = new Set<string>();
    for (const { path: name, contents, secret } of generatedFilesOf(settings, undefined)) {
      if (contents === undefined) continue;
      const source = { path: `the generated ${name}`, text: contents };
      generated.set(path.normalize(name), source);
      if (secret) secretFiles.add(source.path);
    }
    const read = (name: string): SourceFile | undefined => {
      const file = folders
        .map((folder) => path.resolve(folder, name))
        .find((place) => loader.kindOf(place) === 'file');
      const source = generated.get(path.normalize(name));
      return source ?? (file === undefined ? undefined : { ...loader.readHcl(file), path: nameOf(file) });
    };
    const names = [...new Set([...generated.keys(), ...folders.flatMap((folder) => loader.namesIn(folder))])];
    const env = { ...loader.options.env, ...extraEnvironment(settings, 'plan') };
    const { flags } = completeCommand(unit, EngineCommand.of(['plan']), env);
    const given = mapEntries(
      givenVariables(variableArguments(flags), env, { names, read }),
      (variable, name) => {
        const { kind, by, value } = variable;
        // The environment is where people keep secrets.
        if (kind === 'environment') return { ...variable, value: unknownValue() };
        const isSecret = kind === 'file' ? secretFiles.has(by) : isSetBySecretArgument(settings, name);
        return isSecret ? { ...variable, value: withMarks(value, new Set([SENSITIVE])) } : variable;
      },
    );
    // Where the rest of the code cannot be foreseen, the module's own files still say what is sensitive.
    const variables =
      codeOf(unit, options).known?.module.variables ?? (module ? inspectModule(module).variables : undefined);
    return { declared: variables && mapEntries(variables, (variable) => renamed(variable, nameOf)), given };
  });
}

/** The engine's arguments are plain text, which has lost its marks. */
const isSetBySecretArgument = (settings: Section, name: string): boolean =>
  extraBlocksFor(settings, 'plan').some((block) => {
    const words = block.value('arguments');
    return words && secretsIn(words).some((word) => word.includes(`${name}=`));
  });

/** The paths of fetched and generated files would mean nothing to the user. */
function renamed(variable: Variable, nameOf: (file: string) => string): Variable {
  const moved = (range: SourceRange): SourceRange => ({
    ...range,
    file: { ...range.file, path: nameOf(range.file.path) },
  });
  const { range, default: written } = variable;
  return {
    ...variable,
    range: moved(range),
    default: written && { ...written, range: moved(written.range) },
  };
}

async function fetchModule(setup: WorkdirSetup, location: Location, loader: ConfigLoader): Promise<string> {
  const address = location.source?.address;
  const folder =
    address && address.kind !== 'local' ? await setup.download(address) : moduleFolderOf(location);
  if (loader.kindOf(folder) === 'folder') return folder;
  throw new Diagnostic({ summary: `${folder} does not exist` });
}
