import path from 'node:path';
import { save } from '../report/save.ts';
import { printable } from '../report/text.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import { isFile, readSource } from '../support/fs/files.ts';
import { suggestedCommand } from '../support/shell/suggested-command.ts';
import { type CiSetup, fileOf, FORMAT, MARK, type System } from './pipeline.ts';

function formatOf(firstLine = ''): number | undefined {
  return firstLine.startsWith(MARK) ? parseInt(firstLine.slice(MARK.length)) : undefined;
}

/** With the format of the committed file, unless the settings ask for what that format lacks. */
export function asCommitted(system: System, setup: CiSetup): CiSetup {
  const location = path.join(setup.root, fileOf(system, setup.settings));
  if (!isFile(location)) return setup;
  const file = readSource(location);
  const format = formatOf(file.text) ?? FORMAT;
  if (format > FORMAT)
    throw new Diagnostic({
      summary: `A later Terrafold wrote this file, in format version ${format}`,
      fix: 'Upgrade Terrafold, or delete the file and write it again.',
      range: { file, start: 0, end: MARK.length },
    });
  const { stages, check } = setup.settings;
  const asksForMore = stages || check || (system !== 'atlantis' && setup.settings[system]?.check);
  return format === 1 && !asksForMore ? { ...setup, format } : setup;
}

export function earlierFormatNotice(system: System, setup: CiSetup): string {
  const gain =
    system === 'atlantis'
      ? 'check each unit and run the engine that Atlantis names'
      : "check the units, cache providers and run your repository's engine";
  return `${fileOf(system, setup.settings)} is in format version 1, which still works. For jobs that ${gain}, write it again: ${writingCommand(system, setup.cwd)}`;
}

const writingCommand = (system: System, cwd: string): string =>
  suggestedCommand(['ci', system, '--write'], cwd);

/** Fails at the first line where the file differs from `text`. */
export function checkFile(system: System, setup: CiSetup, text: string): void {
  const name = fileOf(system, setup.settings);
  const location = path.join(setup.root, name);
  const fix = `Run this and commit the result: ${writingCommand(system, setup.cwd)}`;
  if (!isFile(location)) throw new Diagnostic({ summary: `There is no ${name}`, fix });
  const file = { path: location, text: readSource(location).text.replaceAll('\r\n', '\n') };
  if (file.text === text) return;
  let at = 0;
  while (file.text[at] === text[at]) at++;
  const start = text.slice(0, at).lastIndexOf('\n') + 1;
  const lineOf = (whole: string): string => whole.slice(start).split('\n', 1)[0] ?? '';
  throw new Diagnostic({
    summary: `${name} is stale`,
    detail:
      at < text.length
        ? `This line should be: ${printable(lineOf(text).trim()) || '(empty)'}`
        : 'It should end here.',
    fix,
    range: { file, start, end: start + lineOf(file.text).length },
  });
}

export async function writeFile(system: System, setup: CiSetup, text: string): Promise<void> {
  const name = fileOf(system, setup.settings);
  const location = path.join(setup.root, name);
  const lines = isFile(location) ? readSource(location).text.split(/\r?\n/, 3) : [''];
  // The third line names the working folder, so this also protects another folder's pipeline.
  if (lines.join('') && (!formatOf(lines[0]) || lines[2] !== text.split('\n', 3)[2]))
    throw new Diagnostic({
      summary: `${name} was not written by this command from this folder, so it is left alone`,
      fix: `${OTHER_PLACE[system]} To replace the file, delete it first.`,
    });
  await save(location, text);
}

const OTHER_PLACE: Record<System, string> = {
  github: 'Give this pipeline another name in .terrafold-ci.yml.',
  gitlab: 'Set gitlab.file in .terrafold-ci.yml, and include that file in your own.',
  atlantis: 'Move your own keys to atlantis.root and atlantis.project in .terrafold-ci.yml.',
};
