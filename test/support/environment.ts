import { mkdtempSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { inject } from 'vitest';
import { GLIBC_TUNABLES } from './allocator.js';

const rig = inject('rig');

/** The environment that the tests were started in, for the few that need the user's npm settings. */
export const outsideEnv = rig.outsideEnv;

/** A new empty folder, by its real path. It is deleted when the test run ends. */
export function temporaryFolder() {
  return mkdtempSync(path.join(rig.scratch, 't'));
}

/** For an engine's CLI configuration: the public registries offer nothing, so it does not look them up. */
export const NO_PUBLIC_REGISTRY = ['registry.opentofu.org', 'registry.terraform.io']
  .map((host) => `host "${host}" {\nservices = {}\n}\n`)
  .join('');

/**
 * A whole environment with none of the user's settings or credentials, which leads to no outside host. A test that
 * needs a provider replaces `.terraformrc` in the home, or names a file in `TF_CLI_CONFIG_FILE`.
 */
export function hermeticEnv(home = temporaryFolder()) {
  writeFileSync(path.join(home, '.terraformrc'), `provider_installation {\n}\n${NO_PUBLIC_REGISTRY}`);
  return {
    PATH: [rig.bin, path.dirname(process.execPath), outsideEnv.PATH].join(path.delimiter),
    HOME: home,
    TMPDIR: rig.scratch,
    LANG: 'C.UTF-8',
    // The engines and providers are Go programs, which by default spend a fifth of a short life collecting garbage.
    GOGC: '400',
    GLIBC_TUNABLES,
    CHECKPOINT_DISABLE: '1',
    SOPS_DISABLE_VERSION_CHECK: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
    // The discard port, where nothing listens.
    AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_REGION: 'us-east-1',
    // With a token, nothing looks for Google's default credentials.
    GOOGLE_OAUTH_ACCESS_TOKEN: 'testing',
    GOOGLE_STORAGE_CUSTOM_ENDPOINT: 'http://127.0.0.1:9/storage/v1/',
    GCE_METADATA_HOST: '127.0.0.1:9',
    METADATA_SERVER_DETECTION: 'none',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_AUTHOR_NAME: 'Test',
    GIT_AUTHOR_EMAIL: 'test@example.com',
    GIT_COMMITTER_NAME: 'Test',
    GIT_COMMITTER_EMAIL: 'test@example.com',
  };
}
