import type { Command } from './terminal/command.ts';

/** Each is loaded only when it is run, to keep start-up short. */
export const COMMANDS: ReadonlyMap<string, () => Promise<Command>> = new Map([
  ['run', async () => (await import('./commands/run/run.ts')).run],
  ['run-all', async () => (await import('./commands/run/run.ts')).runAll],
  ['exec', async () => (await import('./commands/run/run.ts')).exec],
  ['graph-dependencies', async () => (await import('./commands/inspect/graph.ts')).graphDependencies],
  ['dag graph', async () => (await import('./commands/inspect/graph.ts')).dagGraph],
  ['find', async () => (await import('./commands/inspect/listing.ts')).find],
  ['list', async () => (await import('./commands/inspect/listing.ts')).list],
  ['output-module-groups', async () => (await import('./commands/inspect/graph.ts')).moduleGroups],
  ['render', async () => (await import('./commands/inspect/values.ts')).render],
  ['check', async () => (await import('./commands/code/check.ts')).check],
  ['hcl fmt', async () => (await import('./commands/code/format.ts')).hclFmt],
  ['hcl format', async () => (await import('./commands/code/format.ts')).hclFormat],
  ['hcl validate', async () => (await import('./commands/code/validate.ts')).hclValidate],
  ['stack generate', async () => (await import('./commands/run/stack.ts')).stackGenerate],
  ['stack run', async () => (await import('./commands/run/run.ts')).stackRun],
  ['stack output', async () => (await import('./commands/run/stack.ts')).stackOutput],
  ['stack clean', async () => (await import('./commands/run/stack.ts')).stackClean],
  ['drift', async () => (await import('./commands/run/run.ts')).drift],
  ['report merge', async () => (await import('./commands/run/report-merge.ts')).reportMerge],
  ['ci github', async () => (await import('./commands/run/ci.ts')).ciCommand('github')],
  ['ci gitlab', async () => (await import('./commands/run/ci.ts')).ciCommand('gitlab')],
  ['ci atlantis', async () => (await import('./commands/run/ci.ts')).ciCommand('atlantis')],
  ['ci job', async () => (await import('./commands/run/ci.ts')).ciJob],
  ['explain', async () => (await import('./commands/inspect/values.ts')).explain],
  ['diff', async () => (await import('./commands/inspect/diff.ts')).diff],
  ['versions', async () => (await import('./commands/inspect/versions.ts')).versions],
  ['promote', async () => (await import('./commands/inspect/versions.ts')).promote],
  ['info print', async () => (await import('./commands/inspect/values.ts')).infoPrint],
  ['terragrunt-info', async () => (await import('./commands/inspect/values.ts')).oldInfo],

  ['backend bootstrap', async () => (await import('./commands/state/backend.ts')).backendBootstrap],
  ['backend delete', async () => (await import('./commands/state/backend.ts')).backendDelete],
  ['backend migrate', async () => (await import('./commands/state/backend.ts')).backendMigrate],
  ['backend orphans', async () => (await import('./commands/state/backend.ts')).backendOrphans],
  ['backend locks', async () => (await import('./commands/state/states.ts')).backendLocks],
  ['resources', async () => (await import('./commands/state/states.ts')).resources],
  ['mv', async () => (await import('./commands/state/refactor.ts')).mv],
  ['rm', async () => (await import('./commands/state/refactor.ts')).rm],
  ['migrate', async () => (await import('./commands/code/migrate.ts')).migrate],
  ['scaffold', async () => (await import('./commands/code/scaffold.ts')).scaffold],
  ['engine install', async () => (await import('./commands/run/engine-install.ts')).engineInstall],
  ['lsp', async () => (await import('./commands/code/lsp.ts')).lsp],
  ['completion', async () => (await import('./completion.ts')).completion],
]);

/** Terragrunt's commands that we leave out, each with what to do instead. */
export const UNSUPPORTED: ReadonlyMap<string, string> = new Map([
  ['catalog', "Browse modules with Terragrunt's own catalog command. It works on the same files."],
  ['browse', 'See the units with list --tree, and their settings with explain.'],
  ['mcp', 'Give a tool the JSON of find, render or check.'],
  [
    'aws-provider-patch',
    'It worked around a bug in the import command of Terraform 0.12. Use an import block instead.',
  ],
  [
    'info strict',
    "Terrafold has no strict controls: it accepts Terragrunt's old spellings and its new ones.",
  ],
]);
