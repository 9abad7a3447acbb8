import path from 'node:path';
import { type Entries, isMapping, isSequence } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import type { Obstacle, Requester } from '../common/backend-type.ts';
import { textIn, textOf } from '../common/settings.ts';
import { filesOf } from './files.ts';
import { s3EngineSettings, tidyKey, workspacePrefixOf } from './settings.ts';

const ROLE = ['role_arn', 'session_name', 'duration', 'policy', 'policy_arns'];

/** The settings that we act on as an engine does, or that have no bearing on a state. A nested one has a dot. */
const HONOURED = new Set([
  ...['bucket', 'key', 'workspace_key_prefix', 'region', 'encrypt', 'kms_key_id', 'acl'],
  ...['dynamodb_table', 'use_lockfile', 'use_path_style', 'force_path_style', 'max_retries'],
  ...['profile', 'access_key', 'secret_key', 'token', 'shared_credentials_file', 'custom_ca_bundle'],
  ...['endpoint', 'dynamodb_endpoint', 'sts_endpoint', 'iam_endpoint'],
  ...['s3', 'dynamodb', 'sts', 'iam', 'sso'].map((name) => `endpoints.${name}`),
  ...['role_arn', 'session_name', 'external_id', 'assume_role_tags', 'assume_role_duration_seconds'],
  ...['assume_role_policy', 'assume_role_policy_arns', 'assume_role_transitive_tag_keys'],
  ...[...ROLE, 'external_id', 'source_identity', 'tags', 'transitive_tag_keys'].map(
    (name) => `assume_role.${name}`,
  ),
  ...[...ROLE, 'web_identity_token', 'web_identity_token_file'].map(
    (name) => `assume_role_with_web_identity.${name}`,
  ),
  ...['skip_credentials_validation', 'skip_region_validation', 'skip_requesting_account_id'],
  ...['skip_metadata_api_check', 'skip_s3_checksum'],
]);

const NESTED = ['endpoints', 'assume_role', 'assume_role_with_web_identity'];

/** We read only the first file of each. */
const FILE_LISTS = ['shared_credentials_files', 'shared_config_files'];

/** In spite of these, we reach the same bucket as the same caller. Of any other setting we cannot know that. */
const OF_REQUESTS = new Set([
  ...['sse_customer_key', 'state_tags', 'lock_tags', 'allowed_account_ids', 'forbidden_account_ids'],
  ...['use_fips_endpoint', 'use_dualstack_endpoint', 'sts_region', 'retry_mode', 'insecure', 'no_proxy'],
  ...['use_legacy_workflow', 'https_proxy'],
]);

/** The variables that we act on as an engine does, or that only other programs read. */
const HONOURED_VARIABLES = new RegExp(
  `^AWS_(${[
    'ACCESS_KEY_ID|SECRET_ACCESS_KEY|(SESSION|SECURITY)_TOKEN|(DEFAULT_)?(REGION|PROFILE)',
    '(CONFIG|SHARED_CREDENTIALS|WEB_IDENTITY_TOKEN)_FILE|ROLE_(ARN|SESSION_NAME)|CONTAINER_\\w+|EC2_METADATA_\\w+',
    'ENDPOINT_URL(_\\w+)?|(S3|DYNAMODB|STS|IAM)_ENDPOINT|IGNORE_CONFIGURED_ENDPOINT_URLS|CA_BUNDLE',
    'MAX_ATTEMPTS|RETRY_MODE|STS_REGIONAL_ENDPOINTS|SDK_\\w+|EXECUTION_ENV|ACCOUNT_ID',
    'PAGER|DEFAULT_OUTPUT|VAULT(_\\w+)?|(CREDENTIAL|SESSION)_EXPIRATION',
  ].join('|')})$`,
);

export function s3Obstacles(
  settings: Entries,
  env: Environment,
  findFile?: Requester['findFile'],
): Obstacle[] {
  const spellings = { key: textIn(settings, 'key') ?? '', workspace_key_prefix: workspacePrefixOf(settings) };
  // Alone, http_proxy does not say which way HTTPS is meant to take.
  const isOfRequests = (name: string): boolean =>
    OF_REQUESTS.has(name) || (name === 'http_proxy' && Boolean(textIn(settings, 'https_proxy')));
  return [
    ...Object.entries(spellings)
      .filter(([, text]) => tidyKey(text) !== text)
      .map(([name, text]): Obstacle => ({
        cause: `the ${name} "${text}", which some engines tidy`,
        affects: 'place',
      })),
    ...settingNames(settings)
      .filter((name) => !HONOURED.has(name))
      .map((name): Obstacle => ({
        cause: `the setting ${name}`,
        affects: isOfRequests(name) ? 'request' : 'connection',
      })),
    ...Object.keys(env)
      .filter((name) => env[name] && !isHonoured(name, env))
      .map((name): Obstacle => ({ cause: `the variable ${name}`, affects: 'request' })),
    ...filesOf(settings, env, findFile)
      .filter(({ file }) => !path.isAbsolute(file))
      .map(({ variable, origin }): Obstacle => ({
        cause: `a relative path in ${origin}`,
        // Another file of credentials may name another caller, where other authorities can only fail.
        affects: variable === 'AWS_CA_BUNDLE' ? 'request' : 'connection',
      })),
  ];
}

/** Bootstrap has no engine to turn to. It follows the proxy settings, and refuses what else it would pass over. */
export function checkBootstrapSettings(config: Entries): void {
  const ignored = settingNames(s3EngineSettings(config)).find(
    (name) => !HONOURED.has(name) && !OF_REQUESTS.has(name) && name !== 'http_proxy',
  );
  if (!ignored) return;
  throw new Diagnostic({
    summary: `Cannot bootstrap the s3 backend because of the setting ${ignored}`,
    detail: 'Terrafold does not follow it, and so might reach AWS in another way than the engine.',
    fix: 'Check its spelling. Otherwise bootstrap without it, or create the bucket and the table yourself.',
  });
}

/** The settings that are set, apart from a list that names one file. */
function settingNames(settings: Entries, prefix = ''): string[] {
  return [...settings].flatMap(([name, value]) => {
    if (value.kind === 'null' || textOf(value) === '') return [];
    if (isSequence(value) && value.items.length <= (FILE_LISTS.includes(name) ? 1 : 0)) return [];
    return NESTED.includes(name) && isMapping(value)
      ? settingNames(value.entries, `${name}.`)
      : prefix + name;
  });
}

function isHonoured(variable: string, env: Environment): boolean {
  // The SDK finds the machine's metadata server by our own variables.
  if (variable.startsWith('AWS_EC2_METADATA_SERVICE_')) return env[variable] === process.env[variable];
  if (variable.startsWith('AWS_')) return HONOURED_VARIABLES.test(variable);
  // A proxy that only the unit has was set for its engine, which is then the one to ask.
  return !/^(https?|no)_proxy$/i.test(variable) || env[variable] === process.env[variable];
}
