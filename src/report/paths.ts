import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { CHECKOUT } from '../run/review/agreement.ts';
import { ancestorsOf, isWithin, relativePath } from '../support/fs/paths.ts';
import { escapeRegExp } from '../support/text/regexp.ts';

/** How many folders above the working folder still count as near it. */
const NEAR = 4;

/** A path among a suggested command's flags may start from a unit's folder, so `cwd` is no base for it. */
const SUGGESTED_COMMAND = /((?<=^ {2}|: )terrafold [a-z].*)/m;

/** Returns a function that rewrites each absolute path below or near `cwd` in a text as a relative one. */
export function pathShortener(cwd: string): (text: string) => string {
  const near = nearShortener(cwd);
  return (text) =>
    text
      .split(SUGGESTED_COMMAND)
      .map((part, index) => (index % 2 === 0 ? near(part) : part))
      .join('');
}

/** The deepest folder that lies above all the units, or `cwd` if none below it does. */
export function sharedFolder(cwd: string, units: readonly string[]): string {
  const holdsAll = (folder: string): boolean =>
    isWithin(cwd, folder) && units.every((unit) => unit !== folder && isWithin(folder, unit));
  return ancestorsOf(units[0] ?? cwd).find(holdsAll) ?? cwd;
}

function nearShortener(cwd: string): (text: string) => string {
  const folders: string[] = [];
  for (let at = cwd; folders.length <= NEAR && at !== path.dirname(at); at = path.dirname(at)) {
    // Sharing only /home or /tmp does not make two paths neighbours.
    if (at === cwd || path.dirname(at) !== path.parse(at).root) folders.push(at);
  }
  return replacer(new Map(folders.map((folder) => [folder, relativePath(cwd, folder)])), BEFORE_PATH);
}

/** The same for a report, which leaves the machine: the home and temporary folders go by name, and no distance is too far. */
export function reportPathShortener(cwd: string): (text: string) => string {
  const { HOME, USERPROFILE } = process.env;
  const near = nearShortener(cwd);
  const names = new Map(ancestorsOf(cwd).map((folder) => [folder, relativePath(cwd, folder)]));
  names.set(tmpdir(), '$TMPDIR');
  const home = HOME || USERPROFILE;
  if (home) names.set(path.resolve(home), '~');
  const far = replacer(new Map([...names].filter(([folder]) => folder !== path.dirname(folder))));
  // Only the disk can tell a folder of this machine from a value such as /api/v1.
  const elsewhere = (found: string, folder: string): string =>
    existsSync(folder) ? `${relativePath(cwd, '/')}${found}` : found;
  return (text) => far(near(text)).replace(ANY_PATH, elsewhere);
}

/** A plan's values stay as they are, but for the checkout's own place. A top folder such as /app may well be a server's. */
export function checkoutNamer(root: string): (text: string) => string {
  return replacer(new Map(path.dirname(root) === path.parse(root).root ? [] : [[root, CHECKOUT]]));
}

const BEFORE_PATH = String.raw`(?<=^|[\s"'${'`'}(\[=,<>|;]|::)`;
/** A file's URL is no longer one once it is shortened, which only a report is worth. */
const BEFORE_PATH_OR_IN_URL = `(?:${BEFORE_PATH}|(?<=file://))`;
/** A path's first two names. Those of the system's own programs and devices are the same on every machine. */
const ANY_PATH = new RegExp(
  String.raw`${BEFORE_PATH_OR_IN_URL}(?!/bin/|/usr/bin/|/dev/(?!shm/))(/[\w.@+-]+/[\w.@+-]*\w)`,
  'g',
);

/** Writes another name for each of these folders, the deepest first. */
function replacer(
  names: ReadonlyMap<string, string>,
  before = BEFORE_PATH_OR_IN_URL,
): (text: string) => string {
  if (names.size === 0) return (text) => text;
  const anyFolder = [...names.keys()]
    .sort((a, b) => b.length - a.length)
    .map(escapeRegExp)
    .join('|');
  // A space does not end a path, since it may be part of a folder's name.
  const pattern = new RegExp(
    String.raw`${before}(${anyFolder})(?:([/\\])(?=[^\s/"'])|(?=$|[\n"'${'`'})\],:;]|[./](?:\s|$)))`,
    'g',
  );
  return (text) =>
    text.replace(pattern, (_match, folder: string, separator: string | undefined) => {
      const name = names.get(folder) ?? folder;
      if (separator === undefined) return name;
      return name === '.' ? '' : `${name}/`;
    });
}
