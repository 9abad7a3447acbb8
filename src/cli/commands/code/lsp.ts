import { flag } from '../../flags/flag.ts';
import { projectRequest } from '../../flags/request.ts';
import { CONFIG_FLAGS } from '../../flags/tables.ts';
import { defineCommand } from '../../terminal/command.ts';

export const lsp = defineCommand({
  summary: 'Serve an editor as a language server, on standard input and output',
  flags: {
    // Clients pass these unasked.
    stdio: flag.switch(undefined, { env: [] }),
    clientProcessId: flag.text('pid', undefined, { env: [], short: '--clientProcessId' }),
    config: CONFIG_FLAGS.config,
    feature: CONFIG_FLAGS.feature,
    source: CONFIG_FLAGS.source,
    sourceMap: CONFIG_FLAGS.sourceMap,
    tfPath: CONFIG_FLAGS.tfPath,
  },
  variables: CONFIG_FLAGS,
  examples: ['terrafold lsp', 'terrafold lsp --feature new_network=true'],
  start: async (options) => {
    const [{ createConnection }, { serve }] = await Promise.all([
      import('vscode-languageserver/node'),
      import('../../../lsp/server.ts'),
    ]);
    // Nobody can hear an answer any more.
    process.stdout.on('error', () => process.exit(1));
    serve(createConnection(process.stdin, process.stdout), process.env, projectRequest(options));
    // The connection ends the process, with the exit code that the protocol asks for.
    return new Promise<number>(() => undefined);
  },
});
