import { existsSync } from 'node:fs';
import path from 'node:path';
import { refuse } from '../hcl/functions/result.ts';
import { printable } from '../report/text.ts';
import { Diagnostic } from '../support/diagnostic.ts';
import type { Holder } from '../support/lock/claims.ts';
import { withLock } from '../support/lock/lock.ts';
import { suggestedStateCommand } from '../support/shell/suggested-command.ts';
import { Backup, BACKUP_FOLDER } from './apply/backup.ts';
import { planOriginals } from './apply/verify.ts';
import { write } from './apply/write.ts';
import { confirmChoices } from './choices/confirm.ts';
import { choicesFor } from './model/choices.ts';
import { savedAdvice, saveChoices } from './choices/save.ts';
import type { Context, Request } from './model/context.ts';
import { despiteRefusals } from './model/refusals.ts';
import { checkProposal } from './proposal/check.ts';
import { describeCheck, describeProposal } from './proposal/describe.ts';
import { type Proposal, propose, unitsOf } from './proposal/propose.ts';
import { type LeftOut, leftOutLines } from './read/left-out.ts';
import { survey } from './survey.ts';
import { withEngineOf } from './runs/engine.ts';
import { describeSharing } from './units/describe.ts';
import { refuseLostReads } from './units/readers.ts';
import { shareUnits } from './units/share.ts';
import { changesOf, writeSharing } from './units/write.ts';

export type Mode = 'dry run' | 'write' | 'write unverified';

const DRY_RUN = 'Nothing was written. To migrate, add --write.\n';
const MIGRATED = `Migrated. The old files are in ${BACKUP_FOLDER}, and --undo brings them back.\n`;
const unproven = (root: string): string => `No plan was run. It remains unproven that:
  - each backend setting is the one that you really give to init,
  - no value depends on the folder that the engine runs in, or on a TF_VAR_ variable,
  - called modules find the files that they read.
Before anyone applies, run this and expect no changes: ${suggestedStateCommand(['run-all', 'plan'], root)}
`;

/** Keeps a second migration or an undo away while `action` runs, and while an engine that it started still does. */
export function exclusively({ root, processes }: Context, action: () => Promise<void>): Promise<void> {
  const onBusy = ({ description }: Holder): never => {
    const detail = `It is ${description}.`;
    throw new Diagnostic({ summary: 'A migration is running here', detail, fix: 'Wait for it to end.' });
  };
  const options = { command: 'migrate', stopped: processes.stopped, onBusy };
  return withLock(path.join(root, `${BACKUP_FOLDER}.lock`), options, action);
}

/** Goes on with the sets that nothing refuses, and then throws `Incomplete` if there were others. */
export const migrate = (
  context: Context,
  request: Request,
  mode: Mode,
  print: (text: string) => void,
): Promise<void> =>
  despiteRefusals(async (refused) => {
    const had = hasBackup(context.root);
    await migrateSets(context, { ...request, refused }, mode, print);
    return !had && hasBackup(context.root);
  });

async function migrateSets(
  context: Context,
  request: Request,
  mode: Mode,
  print: (text: string) => void,
): Promise<void> {
  const { root } = context;
  if (hasBackup(root) && !Backup.open(root)?.journal.finished)
    refuse(
      'An earlier migration here did not finish',
      `Run: ${suggestedStateCommand(['migrate', '--undo'], root)}`,
    );
  const choices = choicesFor(root, request, mode === 'dry run');
  // A proposal was read as a whole, so one refusal stops all of it.
  if (choices && request.refused?.size) return;
  const split = choices?.sets.some((set) => set.split) ?? request.split;
  if (choices && split && mode === 'write unverified')
    refuse(`The split in ${choices.file} needs verification`, 'It moves state, so leave out --no-verify.');
  const found = await survey(context, request, choices);
  const sharing = await shareUnits(context, request, choices);
  const shared = describeSharing(root, sharing);
  const endDryRun = (proposal?: Proposal): string => {
    if (request.proposal === undefined || choices) return DRY_RUN;
    saveChoices(root, request.proposal, { sets: found.sets, proposal, sharing, split });
    return savedAdvice(root, request.proposal, request);
  };
  if (found.sets.length === 0 && sharing.sets.length > 0) {
    if (mode === 'dry run') return print(shared + endDryRun());
    refuseSecondBackup(root);
    await writeSharing(context, sharing);
    return print(shared + MIGRATED);
  }
  if (found.sets.length === 0) {
    if (!request.refused?.size) print(nothingToMigrate(root, found.leftOut, shared));
    return;
  }

  let proposal = await propose(context, found, split ? new Map() : undefined);
  confirmChoices(root, choices, proposal);
  await refuseLostReads(context, proposal.originals, proposal.changes, sharing);
  await checkProposal(context, proposal);
  const shown = (): string =>
    `${describeProposal(root, proposal)}\n${describeCheck(proposal)}${shared && `\n${shared}`}`;
  if (mode === 'dry run') return print(shown() + endDryRun(proposal));
  refuseSecondBackup(root);

  const plans = mode === 'write' ? await planOriginals(context, proposal) : undefined;
  if (plans) {
    // Plans take minutes, in which a file may have been saved. They also give mocks their shape.
    const probes = split ? new Map([...plans].map(([dir, before]) => [dir, before.probes])) : undefined;
    proposal = await propose(context, await survey(context, request, choices), probes);
    confirmChoices(root, choices, proposal);
    await checkProposal(context, proposal);
  }
  const described = shown();
  for (const [file, content] of changesOf(sharing)) proposal.changes.set(file, content);
  const parts = unitsOf(proposal).filter(({ addresses }) => addresses);
  const lines = await write(withEngineOf(context, parts), proposal, plans);
  const proof = plans
    ? `Verified by planning:\n${lines.map((line) => `  ${printable(line)}\n`).join('')}`
    : unproven(root);
  print(`${described}${proof}${MIGRATED}`);
}

/** `units` says why copied units are left as they are. */
function nothingToMigrate(root: string, leftOut: readonly LeftOut[], units: string): string {
  const lines = leftOutLines(root, leftOut).map((line) => `  ${line}\n`);
  if (leftOut.map(({ dir }) => dir).join() === root)
    lines.push('If this folder is one of the environments, run migrate in the folder above them.\n');
  return units
    ? `Nothing to migrate.\n${lines.join('')}\n${units.trimEnd()}\n`
    : `Nothing to migrate: no folder here is a copy of another.\n${lines.join('')}`;
}

const hasBackup = (root: string): boolean => existsSync(path.join(root, BACKUP_FOLDER));

function refuseSecondBackup(root: string): void {
  if (!hasBackup(root)) return;
  refuse(
    `${BACKUP_FOLDER} holds the backup of an earlier migration`,
    'If you are content with that one, delete the folder. Otherwise undo it.',
  );
}
