import type { Role } from '../../cloud/aws/role.ts';
import { entriesOf } from '../../config/schema/setting.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import type { Environment } from '../../support/environment.ts';
import { tagsIn, textIn, textsIn } from '../common/settings.ts';

const SECONDS_IN: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 0.001 };

/** The roles of an s3 backend, in the order that they are assumed. */
export function rolesOf(settings: Entries, env: Environment): Role[] {
  const web = entriesOf(settings.get('assume_role_with_web_identity'));
  const webIdentityToken = textIn(web, 'web_identity_token') ?? env.AWS_WEB_IDENTITY_TOKEN_FILE;
  const fromVariables = { arn: env.AWS_ROLE_ARN, sessionName: env.AWS_ROLE_SESSION_NAME };
  const nested = entriesOf(settings.get('assume_role'));
  // Before assume_role, its fields stood among the other settings, most of them with this prefix.
  const flat = new Map([...settings].map(([name, value]) => [name.replace(/^assume_role_/, ''), value]));
  return [
    ...(web.size > 0 ? roleIn(web, fromVariables).map((role) => ({ ...role, webIdentityToken })) : []),
    ...roleIn(nested.size > 0 ? nested : flat),
  ];
}

function roleIn(fields: Entries, defaults: Partial<Role> = {}): Role[] {
  const arn = textIn(fields, 'role_arn') ?? defaults.arn;
  if (!arn) return [];
  const unlessEmpty = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
  return [
    {
      arn,
      sessionName: textIn(fields, 'session_name') ?? defaults.sessionName,
      seconds: secondsOf(fields),
      externalId: textIn(fields, 'external_id'),
      sourceIdentity: textIn(fields, 'source_identity'),
      policy: textIn(fields, 'policy'),
      policyArns: unlessEmpty(textsIn(fields, 'policy_arns')),
      tags: unlessEmpty(tagsIn(fields, 'tags')),
      transitiveTagKeys: unlessEmpty(textsIn(fields, 'transitive_tag_keys')),
    },
  ];
}

function secondsOf(fields: Entries): number | undefined {
  const duration = textIn(fields, 'duration');
  if (!duration) return Number(textIn(fields, 'duration_seconds')) || undefined;
  const parts = [...duration.matchAll(/(\d*\.?\d+)(h|ms|m|s)/g)];
  if (parts.map(([part]) => part).join('') !== duration) {
    throw new Diagnostic({
      summary: `The duration "${duration}" of the backend's role is not valid`,
      fix: 'Write it as in "1h30m" or "900s".',
    });
  }
  return Math.floor(
    parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS_IN[unit] ?? 0), 0),
  );
}
