import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import which from 'which';
import { splitArguments } from '../../engine/command/arguments.ts';
import { Diagnostic } from '../../support/diagnostic.ts';
import { isDirectory } from '../../support/fs/files.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { jsonIfValid } from '../../support/fs/record.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import type { Captured } from '../../support/process/processes.ts';
import { concealer } from '../../support/secrets/secrets.ts';
import type { Verdict } from '../events/events.ts';
import { secretsOfPlan } from '../events/secrets.ts';
import type { PlanGate, SubmittedPlan } from '../plan/gates.ts';
import { withPlanFile } from '../plan/plan-file.ts';

export interface PolicyOptions {
  /** Folders of Rego files. */
  readonly policy: readonly string[];
  readonly policyCommand: readonly string[];
}

/** Throws at once if a checker is missing, so that no unit starts. */
export function policyGate({ policy, policyCommand }: PolicyOptions, cwd: string): PlanGate {
  const checkers = [
    ...(policy.length > 0 ? [conftestChecker(policy, cwd)] : []),
    ...policyCommand.map((command) => commandChecker(command, cwd)),
  ];
  return async (submitted) => {
    const { unit, events, json } = submitted;
    const { log } = events;
    const verdicts: Verdict[] = [];
    for (const checker of checkers) verdicts.push(await check(checker, submitted, cwd));

    // A rule may quote any value of the plan.
    const conceal = concealer([...unit.secrets.texts, ...unit.secrets.keys(), ...secretsOfPlan(json)]);
    const denials = verdicts.flatMap((verdict) => verdict.denials).map(conceal);
    const warnings = verdicts.flatMap((verdict) => verdict.warnings).map(conceal);
    events.policyChecked({ denials, warnings });
    for (const warning of warnings) log('warn', `Policy: ${warning}`);
    if (denials.length === 0) return log('info', 'The plan passed the policy check');
    throw new Diagnostic({ summary: 'The plan did not pass the policy check', detail: denials.join('\n') });
  };
}

function check(checker: Checker, { unit, plan, json }: SubmittedPlan, cwd: string): Promise<Verdict> {
  const { processes, env } = unit.loader.options;
  const root = repositoryRoot(unit.dir);
  // Not from the working folder: a rule about prod must hold also in a run that starts inside prod.
  const nameOf = (dir: string): string => (root ? relativePath(root, dir) : dir);
  const moves = plan.moves.map((move) => ({ ...move, from: nameOf(move.from), to: nameOf(move.to) }));
  const unitPath = nameOf(unit.dir);
  const facts = JSON.stringify({
    path: unitPath,
    accuracy: plan.accuracy,
    preview: plan.preview,
    moves: moves.length > 0 ? moves : undefined,
  });
  return withPlanFile(async (name) => {
    const file = `${name}.json`;
    // Spliced in as text, so that large numbers keep their digits.
    await writeFile(file, `${json.trimEnd().slice(0, -1)},"terrafold":${facts}}`, { mode: 0o600 });
    const ended = await processes.capture({
      program: checker.program,
      args: checker.args(file),
      cwd,
      env: { ...env, TERRAFOLD_UNIT: unitPath },
    });
    processes.stopped.throwIfAborted();
    return checker.verdictOf(ended);
  });
}

/** A program that judges a file with a plan's JSON. */
interface Checker {
  readonly program: string;
  readonly args: (planFile: string) => string[];
  /** Anything but a clear yes is a denial. */
  readonly verdictOf: (ended: Captured) => Verdict;
}

function conftestChecker(folders: readonly string[], cwd: string): Checker {
  const policies = folders.map((folder) => path.resolve(cwd, folder));
  const missing = policies.find((folder) => !isDirectory(folder));
  if (missing) {
    throw new Diagnostic({
      summary: `There is no policy folder at ${missing}`,
      fix: 'Check --policy. A relative path starts from the current folder.',
    });
  }
  // conftest reads the value of --policy as a line of CSV.
  const flags = policies.map((folder) => `--policy="${folder.replaceAll('"', '""')}"`);
  return {
    program: locate('conftest', cwd, 'Install conftest, from conftest.dev, or use --policy-command.'),
    args: (planFile) => ['test', ...flags, '--all-namespaces', '--parser=json', '--output=json', planFile],
    verdictOf: conftestVerdict,
  };
}

interface ConftestResult {
  readonly successes: number;
  readonly failures?: readonly { readonly msg: string }[];
  readonly warnings?: readonly { readonly msg: string }[];
  readonly exceptions?: readonly unknown[];
}

function conftestVerdict(ended: Captured): Verdict {
  const printed = jsonIfValid(ended.stdout);
  const results = Array.isArray(printed) ? (printed as ConftestResult[]) : undefined;
  const messages = (kind: 'failures' | 'warnings'): string[] =>
    (results ?? [])
      .flatMap((result) => result[kind] ?? [])
      .map(({ msg }) => msg)
      .sort();
  const [denials, warnings] = [messages('failures'), messages('warnings')];
  if (denials.length > 0) return { denials, warnings };
  if (!results || ended.exitCode !== 0)
    return { denials: [describeEnd('conftest gave no verdict, and', ended)], warnings };
  const judged =
    warnings.length > 0 || results.some(({ successes, exceptions }) => successes > 0 || exceptions?.length);
  return {
    denials: judged ? [] : ['The policies have no deny, violation or warn rule, so nothing was checked'],
    warnings,
  };
}

/** `{}` in the command stands for the plan's file. Without it, the file is the last argument. */
function commandChecker(command: string, cwd: string): Checker {
  const [name = '', ...words] = splitArguments(command, '--policy-command');
  const args = words.some((word) => word.includes('{}')) ? words : [...words, '{}'];
  return {
    program: locate(name, cwd, 'Check --policy-command. A relative path starts from the current folder.'),
    args: (planFile) => args.map((word) => word.split('{}').join(planFile)),
    verdictOf: (ended) => ({ denials: ended.exitCode === 0 ? [] : [describeEnd(name, ended)], warnings: [] }),
  };
}

function locate(name: string, cwd: string, fix: string): string {
  const found = name && which.sync(/[/\\]/.test(name) ? path.resolve(cwd, name) : name, { nothrow: true });
  if (found) return found;
  throw new Diagnostic({ summary: `Cannot check plans: there is no program "${name}" to run`, fix });
}

function describeEnd(subject: string, { exitCode, stdout, stderr }: Captured): string {
  const said = stripVTControlCharacters(`${stdout.trim()}\n${stderr}`).trim();
  return `${subject} exited with code ${exitCode}${said && `:\n${said}`}`;
}
