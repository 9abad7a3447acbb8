import { readFileSync } from 'node:fs';
import type { SourceProfileInit } from '@smithy/core/config';
import { Cache, type Caches } from '../../support/cache.ts';
import { ignoreFsErrors } from '../../support/fs/files.ts';
import { homeFolder } from '../../support/fs/home.ts';
import type { AwsAccess } from './client.ts';

export const expandHome = (file: string): string => file.replace(/^~(?=\/)/, homeFolder(process.env) ?? '~');

const PROFILE_TEXTS = new Cache<string>('until-files-change');

/** What the shared config and credentials files hold. A hook that signs in rewrites them. */
export function profileTexts(caches: Caches, access: AwsAccess): string {
  const read = (file: string): string =>
    caches.get(PROFILE_TEXTS, file, () => ignoreFsErrors(() => readFileSync(expandHome(file), 'utf8')) ?? '');
  const { configFilepath = '~/.aws/config', filepath = '~/.aws/credentials' } = namedFiles(access);
  return `${read(configFilepath)}\0${read(filepath)}`;
}

function namedFiles({ env }: AwsAccess): SourceProfileInit {
  const named = (file: string | undefined): string | undefined => (file ? expandHome(file) : undefined);
  return {
    filepath: named(env.AWS_SHARED_CREDENTIALS_FILE),
    configFilepath: named(env.AWS_CONFIG_FILE),
  };
}

export interface Profiles {
  /** Undefined when the default profile serves for want of another. */
  readonly named: string | undefined;
  readonly files: SourceProfileInit & { profile: string };
  readonly profiles: Record<string, Record<string, string | undefined>>;
}

/** The shared files, and the profile in them that counts. */
export async function profilesOf(access: AwsAccess): Promise<Profiles> {
  // The SDK fails without a home folder, even when it needs no file. Engines read this variable only on Windows.
  if (!homeFolder(process.env)) process.env.USERPROFILE ||= '/nonexistent';
  const { parseKnownFiles } = await import('@smithy/core/config');
  const { env, profile } = access;
  const named = profile ?? (env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined);
  const files = { profile: named ?? 'default', ...namedFiles(access), ignoreCache: true };
  const profiles = await parseKnownFiles(files);
  // The engines take AWS_ACCESS_KEY_ID in a file for aws_access_key_id.
  for (const settings of Object.values(profiles))
    for (const [name, value] of Object.entries(settings)) settings[name.toLowerCase()] = value;
  return { named, files, profiles };
}
