import { accessKey, type AwsContext, awsFailure, clientConfig, keysIn } from '../../cloud/aws/client.ts';
import { profileTexts } from '../../cloud/aws/profiles.ts';
import { withMfa } from '../../cloud/aws/mfa.ts';
import { defineFunction } from '../../hcl/eval/function.ts';
import { STRING } from '../../hcl/values/type.ts';
import { stringValue } from '../../hcl/values/value.ts';
import { Cache } from '../../support/cache.ts';
import type { Environment } from '../../support/environment.ts';
import { Pending } from '../../support/suspend.ts';
import type { UnitConfig } from '../load/unit.ts';
import type { TerragruntFunction } from './table.ts';
import { SKIPPED_CALL } from '../schema/skipped.ts';

type Answer = { Account?: string; Arn?: string; UserId?: string; AccountAliases?: string[] };

const ANSWERS = new Cache<Pending<Answer>>('command');
const IDENTITY = "the caller's identity";
const ALIASES = "the account's alias";
type Question = typeof IDENTITY | typeof ALIASES;

async function ask(about: Question, aws: AwsContext, env: Environment): Promise<Answer> {
  try {
    const access = await withMfa(aws, { env });
    if (about === IDENTITY) {
      const { STS } = await import('@aws-sdk/client-sts');
      return await new STS(await clientConfig(access, 'sts', aws.stopped)).getCallerIdentity({});
    }
    const { IAM } = await import('@aws-sdk/client-iam');
    return await new IAM(await clientConfig(access, 'iam', aws.stopped)).listAccountAliases({});
  } catch (error) {
    aws.stopped.throwIfAborted();
    throw awsFailure(`Cannot ask AWS for ${about}`, error, 'Check your AWS credentials and network.');
  }
}

const asking =
  (about: Question, pick: (answer: Answer) => string | undefined): TerragruntFunction =>
  ({ file: { unit } }) =>
    defineFunction({
      params: [],
      returns: STRING,
      run: () => {
        if (unit.skipsSlowCalls) return SKIPPED_CALL;
        const env = callerOf(unit);
        const { aws } = unit.loader;
        const key = about + accessKey({ env }) + profileTexts(aws.caches, { env });
        return stringValue(
          pick(aws.caches.get(ANSWERS, key, () => new Pending(ask(about, aws, env))).get()) ?? '',
        );
      },
    });

export const AWS_FUNCTIONS: Readonly<Record<string, TerragruntFunction>> = {
  get_aws_account_id: asking(IDENTITY, ({ Account }) => Account),
  get_aws_caller_identity_arn: asking(IDENTITY, ({ Arn }) => Arn),
  get_aws_caller_identity_user_id: asking(IDENTITY, ({ UserId }) => UserId),
  get_aws_account_alias: asking(ALIASES, ({ AccountAliases }) => AccountAliases?.[0]),
};

/**
 * Terragrunt 1.0 asks as the unit's role, unless there are keys in the environment. Bucket names are built
 * from the answer, so any other rule would lead to another state.
 */
function callerOf(unit: UnitConfig): Environment {
  const base = unit.credentials.base();
  if (keysIn(base) || unit.findsRole) return base;
  return unit.roleFinder().env();
}
