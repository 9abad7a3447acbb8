import type PQueue from 'p-queue';
import { Cache } from '../../support/cache.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { readAnswer } from '../../support/process/prompt.ts';
import { type AwsAccess, type AwsContext, awsFailure, type AwsKeys, clientConfig, keysIn } from './client.ts';
import { profilesOf, profileTexts } from './profiles.ts';

const SESSIONS = new Cache<{ keys?: Promise<AwsKeys> }>('command');
const QUESTIONS = new Cache<PQueue>('command');

/** A unit that starts with less time than this would lose its credentials half way. */
const SHORTEST_MILLISECONDS = 5 * 60_000;

/** A quick look, which spares most runs the loading of the AWS SDK. */
export function mayNeedMfa({ caches }: AwsContext, access: AwsAccess): boolean {
  const { env, keys, profile } = access;
  if (keys ?? (!profile && (keysIn(env) ?? env.AWS_WEB_IDENTITY_TOKEN_FILE))) return false;
  return profileTexts(caches, access).includes('mfa_serial');
}

/** The same access, with keys if its profile takes an MFA code. A code works once, so units share the session. */
export async function withMfa(context: AwsContext, access: AwsAccess): Promise<AwsAccess> {
  if (!mayNeedMfa(context, access)) return access;
  const { files, profiles } = await profilesOf(access);
  const chain = new Set([files.profile]);
  for (const name of chain) chain.add(profiles[name]?.source_profile ?? name);
  if (![...chain].some((name) => profiles[name]?.role_arn && profiles[name].mfa_serial)) return access;

  const key = JSON.stringify([files, [...chain].map((name) => profiles[name])]);
  const slot = context.caches.get(SESSIONS, key, () => ({}));
  const renewed = (last: AwsKeys): AwsKeys | Promise<AwsKeys> =>
    (last.expiration?.getTime() ?? Infinity) - Date.now() > SHORTEST_MILLISECONDS
      ? last
      : signIn(context, access, files.profile);
  slot.keys = slot.keys?.then(renewed) ?? signIn(context, access, files.profile);
  return { ...access, keys: await slot.keys };
}

async function signIn(context: AwsContext, access: AwsAccess, profile: string): Promise<AwsKeys> {
  const { caches, log, stopped } = context;
  if (!process.stdin.isTTY) {
    throw new Diagnostic({
      summary: `The AWS profile "${profile}" needs an MFA code, and there is no terminal to ask on`,
      fix: 'Put the keys of a session in the environment, for example with aws configure export-credentials.',
    });
  }
  const { default: Queue } = await import('p-queue');
  const questions = caches.get(QUESTIONS, 'terminal', () => new Queue({ concurrency: 1 }));
  const askMfaCode = (device: string): Promise<string> =>
    questions.add(async () => {
      const ask = (): void =>
        log('warn', `The AWS profile "${profile}" needs the MFA code of ${device}. Type it:`);
      return (await readAnswer(stopped, ask)) ?? '';
    });
  const { credentials } = await clientConfig({ ...access, askMfaCode }, 'sts', stopped);
  return credentials().catch((error: unknown) => {
    stopped.throwIfAborted();
    throw awsFailure(`Cannot sign in with the AWS profile "${profile}"`, error, 'Try again with a new code.');
  });
}
