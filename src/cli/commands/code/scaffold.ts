import { noTemplates, scaffold as writeScaffold } from '../../../app/scaffold/scaffold.ts';
import { Diagnostic } from '../../../support/diagnostic.ts';
import { relativePath } from '../../../support/fs/paths.ts';
import { flag } from '../../flags/flag.ts';
import { CONFIG_FLAGS } from '../../flags/tables.ts';
import { defineCommand } from '../../terminal/command.ts';

export const scaffold = defineCommand({
  summary: 'Write a unit for a module, or copy a unit or a stack, into this folder',
  operands: '<source>',
  flags: {
    outputFolder: flag.text('path', 'Write into this folder', { env: [] }),
    noIncludeRoot: flag.switch('Include no root file'),
    rootFileName: flag.text('name', 'The root file to include, by default root.hcl'),
    var: flag.pairs('name=value', 'Set a variable, such as Ref for the git ref'),
    varFile: flag.list('file', 'Read such variables from a YAML file'),
    tfPath: { ...CONFIG_FLAGS.tfPath, description: 'The engine whose files and registry count' },
    // They limit what a template may do, and we render none.
    noDependencyPrompt: flag.switch(),
    noHooks: flag.switch(),
    noShell: flag.switch(),
  },
  examples: [
    'terrafold scaffold github.com/acme/modules//vpc',
    'terrafold scaffold modules/vpc --output-folder dev/vpc',
  ],
  run: async (terminal, options, [source, template]) => {
    if (!source)
      throw new Diagnostic({
        summary: 'scaffold needs a source',
        fix: 'Name a module, a unit or a stack, as in: terrafold scaffold ../../modules/vpc',
      });
    if (template !== undefined) throw noTemplates('A second argument of scaffold is a Boilerplate template');
    const written = await writeScaffold(terminal, {
      source,
      folder: options.outputFolder,
      vars: options.var,
      varFiles: options.varFile,
      includesRoot: !options.noIncludeRoot,
      rootFileName: options.rootFileName,
      tfPath: options.tfPath,
    });
    for (const file of written) terminal.log('info', `Wrote ${relativePath(terminal.cwd, file)}`);
  },
});
