import { Diagnostic } from '../support/diagnostic.ts';
import type { Command, Processes } from '../support/process/processes.ts';
import { satisfies } from '../support/version-constraint.ts';
import { type EngineKind, ENGINES } from './locate.ts';

export interface EngineVersion {
  /** `unknown` is a wrapper or a fork that gives a name of its own. */
  readonly kind: EngineKind | 'unknown';
  /** Three numbers. Like Terragrunt, we count a pre-release engine as the release that it leads to. */
  readonly version: string;
}

/** The oldest releases that the tests run on. */
const OLDEST = { opentofu: '1.9.1', terraform: '1.5.7' };

/** Undefined for an engine that is supported, or whose kind we do not know. */
export function oldEngineWarning({ kind, version }: EngineVersion): string | undefined {
  if (kind === 'unknown' || satisfies(version, `>= ${OLDEST[kind]}`)) return undefined;
  return `${ENGINES[kind].name} ${version} is older than ${OLDEST[kind]}, the oldest release that Terrafold supports. Upgrade it, or choose another engine with --tf-path.`;
}

/** Asks an engine what it is. Version managers such as tfenv answer by folder, so `cwd` matters. */
export async function engineVersion(
  processes: Processes,
  { program, cwd, env }: Pick<Command, 'program' | 'cwd' | 'env'>,
): Promise<EngineVersion> {
  const { exitCode, stdout, stderr } = await processes.capture({
    program,
    args: ['-version'],
    cwd,
    // Arguments meant for other commands would fail this one, and the check for updates only slows it.
    env: { ...env, TF_CLI_ARGS: undefined, TF_CLI_ARGS_version: undefined, CHECKPOINT_DISABLE: '1' },
  });
  const [, name, version] = /^(\S+) v?(\d+\.\d+\.\d+)/m.exec(stdout) ?? [];
  if (exitCode !== 0 || !name || !version) {
    throw new Diagnostic({
      summary: `Cannot tell the version of ${program}`,
      detail: `With -version it exited with ${exitCode} and printed:\n${(stdout + stderr).trim() || '(nothing)'}`,
      fix: 'Check that --tf-path or terraform_binary names OpenTofu or Terraform.',
    });
  }
  const kind = name.toLowerCase();
  return { kind: kind === 'opentofu' || kind === 'terraform' ? kind : 'unknown', version };
}
