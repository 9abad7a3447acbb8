import { constants, copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { type Backend, backendCode } from '../backends/backend.ts';
import type { UnitConfig } from '../config/load/unit.ts';
import { IF_DISABLED, IF_EXISTS, SIGNATURE } from '../config/schema/schema.ts';
import type { Section } from '../config/schema/section.ts';
import { formatHcl } from '../hcl/syntax/format.ts';
import { deepMarks, SENSITIVE } from '../hcl/values/marks.ts';
import { objectValue } from '../hcl/values/value.ts';
import { Diagnostic, ifValid } from '../support/diagnostic.ts';
import { digest } from '../support/digest.ts';
import { fsFailure, isFile, readBytes } from '../support/fs/files.ts';
import { relativePath } from '../support/fs/paths.ts';
import { readRecord, writeRecord } from '../support/fs/record.ts';
import { holdsCredential, makePrivate } from '../support/fs/secret-files.ts';
import type { Log } from '../support/log.ts';
import type { SourceRange } from '../support/source.ts';
import { draftOf } from './draft.ts';
import type { Location } from './location.ts';

/** What we last wrote to each file, by its path from the working folder. */
type Written = [path: string, digest: string][];

/** Writes the files, and removes those that we wrote earlier for blocks that are gone. False if all were as wanted. */
export function writeGenerated(
  files: readonly GeneratedFile[],
  location: Location,
  isCopy: (name: string) => boolean,
  log: Log,
): boolean {
  const { workdir } = location;
  const recordPath = path.join(workdir, '.terraform', 'terrafold-generated.json');
  const before = new Map(readRecord<Written>(recordPath));
  const after = new Map(before);
  const nameOf = (file: GeneratedFile): string => relativePath(workdir, path.resolve(workdir, file.path));
  const contentOf = (name: string): string | undefined =>
    isFile(path.join(workdir, name)) ? readBytes(path.join(workdir, name)).toString() : undefined;

  const wanted = new Set(files.map(nameOf));
  let changed = false;
  for (const [name, written] of before) {
    if (wanted.has(name)) continue;
    // One that has been moved into the module or the unit still has the very content that we wrote.
    const isUntouched = digest(contentOf(name) ?? '') === written;
    if (isUntouched && !isCopy(name)) rmSync(path.join(workdir, name), { force: true });
    after.delete(name);
    changed = true;
  }

  try {
    for (const file of files) {
      const name = nameOf(file);
      const existing = contentOf(name);
      const ours = existing !== undefined && digest(existing) === after.get(name);
      const target = path.join(workdir, name);
      if (existing !== undefined && !ours) {
        if (!mayReplace(file, target, existing)) continue;
        if (!location.source && existing !== file.contents && !isSigned(existing)) keepCopy(target, log);
      } else if (existing !== undefined && file.policy === 'skip') continue;

      const secret = file.secret || holdsCredential(file.contents ?? '');
      changed ||= existing !== file.contents;
      if (existing !== file.contents) put({ ...file, secret }, target);
      else if (secret) makePrivate(target);
      if (file.contents === undefined) after.delete(name);
      else after.set(name, digest(file.contents));
    }
  } finally {
    if (JSON.stringify([...after]) !== JSON.stringify([...before]))
      writeRecord<Written>(recordPath, [...after]);
  }
  return changed;
}

/** Whether a `generate` block has written this text, under Terrafold or Terragrunt. */
export function isSigned(text: string): boolean {
  return text.split('\n', 1)[0]?.trimEnd().endsWith(SIGNATURE) ?? false;
}

function mayReplace({ policy, contents, range }: GeneratedFile, target: string, existing: string): boolean {
  if (policy === 'skip') return false;
  if (policy === 'overwrite' || policy === 'remove') return true;
  if (policy === 'error' ? existing === contents : isSigned(existing)) return true;
  if (policy === 'overwrite_terragrunt_or_skip') return false;
  throw new Diagnostic({
    summary: `Refusing to ${contents === undefined ? 'remove' : 'overwrite'} ${path.basename(target)}, which ${policy === 'error' ? 'already exists' : 'was not generated'}`,
    detail: `${contents === undefined ? 'if_disabled' : 'if_exists'} is "${policy}", and the module or the unit has a file of that name.`,
    fix: `Choose another path, delete that file, or use "${contents === undefined ? 'remove' : 'overwrite'}".`,
    range,
  });
}

/** A unit without a source runs in place, so this is the user's own file and not a copy of it. */
function keepCopy(target: string, log: Log): void {
  const backup = `${target}.${digest(readBytes(target).toString()).slice(0, 8)}.backup`;
  if (!isFile(backup)) copyFileSync(target, backup, constants.COPYFILE_EXCL);
  log(
    'warn',
    `A generate block replaces ${path.basename(target)}. What it held is now in ${path.basename(backup)}.`,
  );
}

function put({ contents, secret, range }: GeneratedFile, target: string): void {
  try {
    // Removing first keeps the write from going through a link, into a file that other units share.
    rmSync(target, { force: true });
    if (contents === undefined) return;
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, contents, { mode: secret ? 0o600 : 0o666 });
  } catch (error) {
    throw fsFailure(`Cannot generate ${target}`, error).at(range);
  }
}

export interface GeneratedFile {
  /** From the working folder, or absolute. */
  readonly path: string;
  /** Undefined for a disabled block. */
  readonly contents?: string;
  /** What to do about a file that is already there. */
  readonly policy: (typeof IF_EXISTS | typeof IF_DISABLED)[number];
  readonly secret?: boolean;
  readonly range: SourceRange;
}

/** What the `generate` blocks and `remote_state.generate` ask for, in order. `unit` allows drafts. */
export function generatedFilesOf(
  settings: Section,
  backend: Backend | undefined,
  unit?: UnitConfig,
): GeneratedFile[] {
  const files = settings.blocks('generate').map((block) => fromBlock(block, unit));
  if (!backend?.file) return files;
  const { file } = backend;
  return [
    ...files,
    {
      path: file.string('path'),
      contents: formatted(`# ${SIGNATURE}\n${backendCode(backend)}`),
      policy: file.choice('if_exists', IF_EXISTS) ?? 'error',
      secret: backend.encryption !== undefined || deepMarks(objectValue(backend.settings)).has(SENSITIVE),
      range: file.range,
    },
  ];
}

function fromBlock(block: Section, unit: UnitConfig | undefined): GeneratedFile {
  const { range } = block;
  const name = block.string('path');
  if (block.bool('disable'))
    return { path: name, policy: block.choice('if_disabled', IF_DISABLED) ?? 'skip', range };
  const signature = block.bool('disable_signature') ? '' : `${block.string('comment_prefix')}${SIGNATURE}\n`;
  const draft = unit && block.value('contents')?.kind === 'unknown' ? draftOf(block, unit) : undefined;
  const text = signature + (draft ?? block.string('contents'));
  return {
    path: name,
    contents: (block.bool('hcl_fmt') ?? /\.(tf|tofu|hcl)$/.test(name)) ? formatted(text) : text,
    policy: block.choice('if_exists', IF_EXISTS) ?? 'error',
    secret: block.value('contents')?.marks?.has(SENSITIVE),
    range,
  };
}

/** Text that does not parse is written as it is, and the engine says what is wrong with it. */
export function formatted(text: string): string {
  return ifValid(() => formatHcl({ path: '<generated>', text })) ?? text;
}
