import { migrateCopies, undoMigration } from '../../../app/refactor/migrate.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { flag } from '../../flags/flag.ts';
import { CONFIG_FLAGS } from '../../flags/tables.ts';
import { defineCommand, print } from '../../terminal/command.ts';

/** No variable that happens to be set may decide to rewrite a repository. */
const TYPED = { env: [] };

export const migrate = defineCommand({
  summary: 'Fold copy-pasted environment folders into one module, and prove that nothing changes',
  operands: '[FOLDER...]',
  flags: {
    write: flag.switch('Do it, keep a backup, and compare plans before and after', TYPED),
    noVerify: flag.switch('With --write, run no plans', TYPED),
    split: flag.switch('Also give each module call its own unit and state', TYPED),
    undo: flag.switch('Restore the files from the backup', TYPED),
    exclude: flag.list('glob', 'Leave the root modules in these folders as they are', TYPED),
    name: flag.text('name', 'Name the module, where the folders suggest no name', TYPED),
    proposal: flag.text(
      'file',
      'Save the sets and names here for editing, or follow the file if it exists',
      TYPED,
    ),
    backendConfig: flag.list('file|key=value', 'What init gets, with {env} and {folder} filled in', TYPED),
    varFile: flag.list('file', 'What plan gets, with {env} and {folder} filled in', TYPED),
    workspace: flag.list('[env=]name', 'The workspace of each environment of one root module', TYPED),
    tfPath: CONFIG_FLAGS.tfPath,
  },
  examples: ['terrafold migrate', 'terrafold migrate dev staging prod --write', 'terrafold migrate --undo'],
  run: async (terminal, options, folders) => {
    const { write, noVerify, split, exclude, name, tfPath, backendConfig, varFile, workspace } = options;
    const refuse = (summary: string, fix: string): never => {
      throw new Diagnostic({ summary, fix });
    };
    if (options.undo && (write || split || folders.length + exclude.length > 0))
      refuse('--undo restores the whole migration', 'Give it no folders, and neither --write nor --split.');
    if (options.undo && options.proposal !== undefined)
      refuse('--undo restores the whole migration', 'Leave out --proposal.');
    if (split && noVerify) refuse('--split needs verification', 'It moves state, so leave out --no-verify.');
    if (name !== undefined && !/^\w[\w-]*$/.test(name))
      refuse(`--name cannot be "${name}"`, 'Use letters, digits, _ and -.');

    if (options.undo) {
      await undoMigration(terminal, tfPath);
      print('Undone: every file is as it was before the migration.\n');
      return 0;
    }
    const { proposal } = options;
    const mode = !write ? 'dry run' : noVerify ? 'write unverified' : 'write';
    const request = { folders, exclude, name, split, backendConfig, varFile, workspace, proposal };
    return (await migrateCopies(terminal, { ...request, mode, tfPath }, print)) ? 0 : 1;
  },
});
