import { readFileSync } from 'node:fs';
import path from 'node:path';

/** By some words of its entry in the manual, what shows a format among the recorded files: a name, or some text. */
export const FORMATS = {
  'Journal of a run': /\.apply\.jsonl"/,
  "A unit's last write": /\.terragrunt-cache\/terrafold-\w+\.json"/,
  'Manifest of copied files': /terrafold-\w{16}\/\w{16}\.json"/,
  'What the last `init`': /terrafold-init\.json"/,
  'List of generated files': /terrafold-generated\.json"/,
  "List of a stack's files": /\.terrafold-stack\.json"/,
  'Record of a saved plan': /app\/saved\.terrafold\.json"/,
  "A tool unit's saved plan": /repo\/saved"/,
  'A claim on a lock': /\.lock\/[\w-]*\.json"/,
  'Checksum of a cached provider': /\.terrafold\/\w+\.json"/,
  'A lock file entry': /\.known"/,
  'The package that `init` accepted': /\.link\.json"/,
  "An engine's version": /engines\/<engine>/,
  "Key for the journal's digests": /journal-key"/,
  'Undo journal of a migration': /\.terrafold-migrate\/journal\.json"/,
  'JSON summary': /summary\.json"/,
  'CI settings': /\.terrafold-ci\.yml"/,
  'CI pipeline': /atlantis\.yaml"/,
  "A module's chosen version": /\.version\.json"/,
  'The marker for an unsaved state': /\.reserve"/,
  'A fetched module': /sources\/\w+\/latest\.json"/,
  "Git's last answers": /git\/<question>\.json"/,
  'An unsaved state': /unsaved\/<unit>\.\d+\.tfstate"/,
  Tombstone: /terrafold_tombstone/,
  'Notes of moved resources': /\.tfstate\.moves"/,
  'Mark of a moved state': /terrafold_copy/,
  'The process that holds an S3': /<space>/,
  'Recorded moves': /\.terrafold-moves\.yml"/,
  'Proposal of a migration': /migration\.yml"/,
};

/** The entries under "Stored formats" in a checkout's manual. */
export function formatsInManual(checkout: string): string[] {
  const manual = readFileSync(path.join(checkout, 'docs/architecture.md'), 'utf8');
  const section = manual.split(/^## /m).find((text) => text.startsWith('Stored formats'));
  return section.split('\n').filter((line) => line.startsWith('- '));
}
