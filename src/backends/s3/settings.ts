import path from 'node:path';
import { entriesOf } from '../../config/schema/setting.ts';
import { boolValue, type Entries } from '../../hcl/values/value.ts';
import type { Environment } from '../../support/environment.ts';
import { textIn, without } from '../common/settings.ts';

export const ACCESS_FIX = "Check the backend's settings and your AWS credentials.";

export interface S3Object {
  readonly Bucket: string;
  readonly Key: string;
}

export function workspacePrefixOf(settings: Entries): string {
  const prefix = settings.get('workspace_key_prefix');
  return prefix?.kind === 'string' ? prefix.value : 'env:';
}

export function s3ObjectOf(settings: Entries, workspace: string | undefined): S3Object | undefined {
  const [Bucket, key] = [textIn(settings, 'bucket'), textIn(settings, 'key')];
  if (!Bucket || !key) return undefined;
  return { Bucket, Key: workspace ? path.posix.join(workspacePrefixOf(settings), workspace, key) : key };
}

/** Terraform up to 1.5 keeps `a//b` and `./a/b` at `a/b`. Later engines refuse such a key, or take it as it is. */
export function tidyKey(key: string): string {
  return path.posix.join('/', key).replace(/^\/|\/$/g, '');
}

export function s3EndpointOf(settings: Entries, env: Environment): string | undefined {
  const shared = env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS === 'true' ? undefined : env.AWS_ENDPOINT_URL;
  return (
    textIn(entriesOf(settings.get('endpoints')), 's3') ??
    textIn(settings, 'endpoint') ??
    (env.AWS_ENDPOINT_URL_S3 || env.AWS_S3_ENDPOINT || shared || undefined)
  );
}

/** They tell Terragrunt how to create the storage. An engine would reject them. */
const STORAGE_KEYS = [
  'accesslogging_bucket_name',
  'accesslogging_bucket_tags',
  'accesslogging_target_object_partition_date_source',
  'accesslogging_target_prefix',
  'bucket_sse_algorithm',
  'bucket_sse_kms_key_id',
  'disable_aws_client_checksums',
  'disable_bucket_update',
  'dynamodb_table_tags',
  'enable_bucket_root_access',
  'enable_lock_table_ssencryption',
  's3_bucket_tags',
  'skip_accesslogging_bucket_acl',
  'skip_accesslogging_bucket_enforced_tls',
  'skip_accesslogging_bucket_policy',
  'skip_accesslogging_bucket_public_access_blocking',
  'skip_accesslogging_bucket_ssencryption',
  'skip_bucket_accesslogging',
  'skip_bucket_enforced_tls',
  'skip_bucket_public_access_blocking',
  'skip_bucket_root_access',
  'skip_bucket_ssencryption',
  'skip_bucket_tagging',
  'skip_bucket_versioning',
  'skip_location_constraint',
  'skip_object_ownership',
];

export function s3EngineSettings(config: Entries): Entries {
  const settings = without(config, STORAGE_KEYS);
  const lockTable = settings.get('lock_table');
  if (lockTable && settings.delete('lock_table')) settings.set('dynamodb_table', lockTable);
  for (const [name, value] of settings) {
    const isSwitch = /^(encrypt|skip_|use_|force_)/.test(name);
    if (isSwitch && value.kind === 'string' && /^(true|false)$/.test(value.value)) {
      settings.set(name, boolValue(value.value === 'true'));
    }
  }
  return settings;
}
