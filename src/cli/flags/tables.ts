import { LOG_LEVEL_NAMES } from '../../report/log/entry.ts';
import { LOG_FORMATS } from '../../report/log/formats.ts';
import { FAIL_CONDITIONS } from '../../report/summary/options.ts';
import { flag, type OptionsOf } from './flag.ts';

/** They tune Terragrunt's own caches, profiles, tips and warnings, so here there is nothing for them to do. */
const WITHOUT_EFFECT = {
  casCloneDepth: flag.text('n'),
  casOffline: flag.switch(),
  casProbeTtl: flag.text('duration'),
  casRefresh: flag.switch(),
  dependencyFetchOutputFromState: flag.switch(),
  disableCommandValidation: flag.switch(),
  disableDependentModules: flag.switch(),
  engineCachePath: flag.text('path'),
  engineLogLevel: flag.text('level'),
  engineSkipCheck: flag.switch(),
  noDependencyFetchOutputFromState: flag.switch(),
  noDiscoveryAuthProviderCmd: flag.switch(),
  noTip: flag.list('name'),
  noTips: flag.switch(),
  profileCpu: flag.text('path'),
  profileDir: flag.text('path'),
  profileGoroutine: flag.text('path'),
  profileMem: flag.text('path'),
  providerCache: flag.switch(),
  providerCacheHostname: flag.text('host'),
  providerCachePort: flag.text('port'),
  providerCacheRegistryNames: flag.list('host'),
  providerCacheToken: flag.text('token'),
  strictControl: flag.list('name'),
  strictMode: flag.switch(),
  summaryPerUnit: flag.switch(),
  usePartialParseConfigCache: flag.switch(),
  versionManagerFileName: flag.list('name'),
};

const LOG_LEVEL = flag.choice(LOG_LEVEL_NAMES, 'How much to say');

/** Every command takes these. */
export const GLOBAL_FLAGS = {
  workingDir: flag.text('path', 'Use this as the current folder'),
  nonInteractive: flag.switch('Answer yes to our own questions'),
  noColor: flag.switch('Print no colours, and tell the engine the same'),
  logLevel: {
    ...LOG_LEVEL,
    // Terragrunt 0.67 had two levels above `error`.
    read: (given: readonly string[], name: string) =>
      LOG_LEVEL.read(
        given.map((level) => level.replace(/^(fatal|panic)$/i, 'error')),
        name,
      ),
  },
  logFormat: flag.choice(LOG_FORMATS, 'The form of messages'),
  logCustomFormat: flag.text('template', "A form of your own, with Terragrunt's placeholders"),
  logDisable: flag.switch('Print no messages but errors'),
  logShowAbsPaths: flag.switch('Name units by absolute paths'),
  providerCacheDir: flag.text('path', 'Keep the shared providers here'),
  noAutoProviderCacheDir: flag.switch('Share no providers, unless a cache is named'),
  experiment: flag.list('name', 'With symlinks, find units through links. Other names have no effect'),
  experimentMode: flag.switch('The same as --experiment symlinks'),
  noCas: flag.switch(),
  ...WITHOUT_EFFECT,
};

export type GlobalOptions = OptionsOf<typeof GLOBAL_FLAGS>;

/** For commands that evaluate config. */
export const CONFIG_FLAGS = {
  config: flag.text('file', "A unit's file, in place of terragrunt.hcl"),
  feature: flag.pairs('name=value', 'Set a feature flag'),
  tfPath: flag.text('program', 'The engine to run'),
  downloadDir: flag.text('path', 'Keep working folders here, not in .terragrunt-cache'),
  source: flag.text('address', 'Use this source, or with many units this root of sources'),
  sourceMap: flag.pairs('from=to', 'Replace the root of matching sources', /(?<![?&]\w+)=/),
  sourceUpdate: flag.switch('Fetch sources again'),
  noAutoInit: flag.switch('Never run init unasked'),
  noAutoRetry: flag.switch('Never retry after an error'),
  noDependencyOutputs: flag.switch("Read no dependency's outputs. An apply that needs one is refused."),
  noHooks: flag.switch('Run no before, after or error hooks'),
  unitLockTimeout: flag.count('seconds', 'Wait this long for another run to leave a unit (600)'),
  inputsDebug: flag.switch('Write the inputs to terragrunt-debug.tfvars.json'),
  backendBootstrap: flag.switch('Create the bucket and lock table of remote_state, if they are missing'),
  backendRequireBootstrap: flag.switch('Fail where that bucket would have to be created'),
  disableBucketUpdate: flag.switch('Change nothing about a bucket that exists'),
  authProviderCmd: flag.text('command', "Get each unit's credentials from this command"),
  iamAssumeRole: flag.text('arn', 'Assume this AWS role, in place of iam_role'),
  iamAssumeRoleDuration: flag.count('seconds', 'How long its session lasts'),
  iamAssumeRoleSessionName: flag.text('name', 'The name of its session'),
  iamAssumeRoleWebIdentityToken: flag.text(
    'token',
    'Assume it with this OIDC token, or the one in this file',
  ),
};

/** For commands that choose among many units. */
export const SELECTION_FLAGS = {
  filter: flag.list('query', 'Take the units that match, by name, path, attribute, graph or git change'),
  filterAffected: flag.switch('Take the units that changes since the default branch affect'),
  filterAllowDestroy: flag.switch('Destroy the units that a git filter shows as removed'),
  filtersFile: flag.text('file', 'Read filters from this file, not .terragrunt-filters'),
  noFiltersFile: flag.switch('Read no file of filters'),
  discoveryBoundary: flag.text('path', 'Follow dependencies and dependents only within this folder'),
  shard: flag.shard('Take one of n balanced parts of those units, keeping dependencies together'),
  queueIncludeDir: flag.list('glob', 'Take the units in these folders'),
  queueExcludeDir: flag.list('glob', 'Leave out the units in these folders'),
  queueExcludesFile: flag.text('file', 'Read folders to leave out from this file, not .terragrunt-excludes'),
  queueIncludeUnitsReading: flag.list('file', 'Take the units that read this file'),
  unitsThatInclude: flag.list('file', 'The same as --queue-include-units-reading'),
  queueStrictInclude: flag.switch(),
  // These meant something else in 0.67, so old-spellings.ts keeps them apart.
  oldIncludeDir: flag.list('glob', undefined, { env: [] }),
  oldModulesThatInclude: flag.list('file', undefined, { env: [] }),
  oldStrictInclude: flag.switch(undefined, { env: [] }),
  queueIncludeExternal: flag.switch('Also take dependencies outside the current folder'),
  queueExcludeExternal: flag.switch('Leave such dependencies out without naming them'),
};

/** For commands that run no units, where Terragrunt takes these all the same. */
export const IDLE_QUEUE_FLAGS = {
  parallelism: flag.count('n'),
  queueIgnoreDagOrder: flag.switch(),
  queueIgnoreErrors: flag.switch(),
};

export const RUN_FLAGS = {
  parallelism: flag.count('n', 'Run at most this many units at once'),
  failFast: flag.switch('Start nothing new after a failure'),
  resume: flag.switch('Run only what failed, never ran or has changed since the last such run'),
  skipUnchanged: flag.switch('Skip units unchanged since a clean plan or apply. Cannot see drift'),
  queueIgnoreErrors: flag.switch('Run a unit even if a dependency failed'),
  queueIgnoreDagOrder: flag.switch('Run units without waiting for their dependencies'),
  noAutoApprove: flag.switch("Let each unit's engine ask for approval"),
  allowSharedState: flag.switch('Run units even though they seem to share a state'),
  // Terragrunt 1.0 checks only when asked. We always do.
  destroyDependenciesCheck: flag.switch(),
  noDestroyDependenciesCheck: flag.switch('Destroy without looking for units that depend on these'),
  review: flag.switch('Plan everything, ask once, then apply only what was reviewed'),
  reviewed: flag.list('file', 'Apply only what this JSON summary of an earlier plan showed'),
  dependencyOutputs: flag.choice(
    ['planned', 'state'],
    "Plan with dependencies' planned outputs, or those in state",
  ),
  outDir: flag.text('path', 'Save plans here, or apply those saved here'),
  jsonOutDir: flag.text('path', 'Write plans here as JSON'),
  tfForwardStdout: flag.switch("Print the engines' output with no prefix"),
  changesOnly: flag.switch('Print only the units that change or fail, each in one piece'),
  summaryDisable: flag.switch('Print no table at the end'),
  summaryFile: flag.list('file', 'Write the summary, with every plan, to a .json, .md or .html file'),
  failOn: flag.choices(FAIL_CONDITIONS, 'Exit with 1 if a plan has any of these'),
  policy: flag.list('path', 'Check each plan with conftest, against the Rego policies in this folder'),
  policyCommand: flag.list('command', "Check each plan's JSON with this command", { splitsEnv: false }),
  reportFile: flag.text('file', 'Write the results to a CSV or JSON file'),
  reportFormat: flag.choice(['csv', 'json'], 'Its format'),
  reportSchemaFile: flag.text('file', 'Write the JSON schema of that report'),
};

export const STACK_FLAGS = {
  noStackGenerate: flag.switch('Use stacks as they were last generated'),
  noStackValidate: flag.switch("Do not check that a stack's sources hold a unit or a stack"),
};

/** For commands that work on whole stacks. */
export const STACK_FILTER_FLAGS = {
  filter: flag.list('query', "Take the stacks that match, as in './prod | type=stack'"),
  filtersFile: SELECTION_FLAGS.filtersFile,
  noFiltersFile: SELECTION_FLAGS.noFiltersFile,
};

/** The flags that `find` and `list` share. */
export const LISTING_FLAGS = {
  dag: flag.switch('Put dependencies first'),
  dependencies: flag.switch("Show each unit's dependencies"),
  queueConstructAs: flag.text('command', 'Order and exclude units as this command would', {
    short: '--as',
  }),
  noHidden: flag.switch('Leave out hidden folders'),
  hidden: flag.switch(undefined, { env: [] }),
  external: flag.switch(),
  ...SELECTION_FLAGS,
  ...CONFIG_FLAGS,
};

export const EACH_UNIT_FLAGS = {
  all: flag.switch('Do it for every unit below the current folder', { short: '-a' }),
  ...SELECTION_FLAGS,
  ...CONFIG_FLAGS,
};

/** The flags of `run`, `run-all` and `stack run`. */
export const RUN_COMMAND_FLAGS = {
  all: flag.switch('Run in every unit below the current folder', { short: '-a' }),
  graph: flag.switch('Run in this unit and all that depend on it'),
  graphRoot: flag.text('path', 'Look for those here, not in the whole git repository'),
  merge: flag.switch('With output -json, print one document keyed by unit', { env: [] }),
  ...STACK_FLAGS,
  ...RUN_FLAGS,
  ...SELECTION_FLAGS,
  ...CONFIG_FLAGS,
};
