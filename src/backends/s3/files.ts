import path from 'node:path';
import { expandHome } from '../../cloud/aws/profiles.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { Entries } from '../../hcl/values/value.ts';
import type { Environment } from '../../support/environment.ts';
import type { Requester } from '../common/backend-type.ts';
import { textIn, textsIn } from '../common/settings.ts';

/** Each variable that names a file, with the setting that beats it. */
const FILES = {
  AWS_SHARED_CREDENTIALS_FILE: 'shared_credentials_file',
  AWS_CONFIG_FILE: 'shared_config_file',
  AWS_CA_BUNDLE: 'custom_ca_bundle',
  AWS_WEB_IDENTITY_TOKEN_FILE: 'web_identity_token_file',
  AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: '',
};

interface NamedFile {
  readonly variable: string;
  /** The setting or the variable that the user wrote. */
  readonly origin: string;
  /** Still relative where we cannot tell what the engine would find. */
  readonly file: string;
}

/** The files that an s3 backend signs in with. */
export function filesOf(settings: Entries, env: Environment, findFile?: Requester['findFile']): NamedFile[] {
  const all = new Map([...settings, ...entriesOf(settings.get('assume_role_with_web_identity'))]);
  return Object.entries(FILES).flatMap(([variable, setting]) => {
    const set = pathIn(all, setting, env);
    const given = expandHome(set ?? env[variable] ?? '');
    if (!given) return [];
    const file = path.isAbsolute(given) ? given : (findFile?.(given) ?? given);
    return { variable, origin: set ? setting : variable, file };
  });
}

/** The file in a setting, or the first in its plural. The engines expand variables in it. */
function pathIn(settings: Entries, name: string, env: Environment): string | undefined {
  const file = textsIn(settings, `${name}s`)[0] ?? textIn(settings, name);
  const valueOf = (_: string, braced?: string, bare = ''): string => env[braced ?? bare] ?? '';
  return file?.replace(/\$(?:\{(\w+)\}|(\w+))/g, valueOf) || undefined;
}
