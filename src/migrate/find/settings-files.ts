import path from 'node:path';
import fastGlob from 'fast-glob';
import { isCode } from '../../module/files.ts';
import { automaticVarFiles } from '../../module/tfvars.ts';
import { escapeRegExp } from '../../support/text/regexp.ts';
import { sampledBy } from '../model/env-copy.ts';
import { groupedBy } from '../model/syntax.ts';

/** What `plan` or `init` is given in a folder, with paths from that folder. */
export interface Arguments {
  /** The environments that have a file of their own. */
  readonly envs: readonly string[];
  /** Weakest first. */
  readonly of: (env: string) => string[];
}

const ENDING = /\.(tfvars(\.json)?|tfbackend|hcl|conf|config|cfg|backend)$/;
/** Words in a path that say what a file is, and not whose. */
const KIND =
  /^(terraform|tofu|tf|(tf)?vars|variables|values|inputs|env(ironment)?s?|live|stages|workspaces|conf(igs?)?|(tf)?backends?|states?|s3|gcs|azurerm|local|http|pg|consul|secrets?|auto)$/i;
const COMMON = /^(common|shared|globals?|defaults|base|all)$/i;
const NO_SETTINGS = /(^|\/)(_?modules|examples?|tests|fixtures|node_modules)\//;

const namesBackend = (name: string): boolean => /(^|[/._-])(tf)?backends?([/._-]|$)/i.test(name);

/** `dev` for `envs/dev/backend.hcl`, `dev.s3.tfbackend` and `backend-dev.conf`. Empty for a file that all share. */
function ownerOf(name: string): string {
  const parts = name.replace(ENDING, '').split(/[/.]/);
  const own = parts
    .map((part) =>
      part.replace(/^(backend|terraform|vars|env)([_-]config)?[_-]|[_-](backend|vars|secrets?)$/, ''),
    )
    .filter((part) => part && !KIND.test(part) && !COMMON.test(part));
  return [...new Set(own)].join('-');
}

function byOwner(names: readonly string[]): Arguments {
  const groups = groupedBy(names, ownerOf);
  // Secrets are usually given last.
  const isSecret = (name: string): number => Number(/secret/i.test(name));
  return {
    envs: [...groups.keys()].filter(Boolean),
    of: (env) =>
      [...(groups.get('') ?? []), ...(groups.get(env) ?? [])].sort((a, b) => isSecret(a) - isSecret(b)),
  };
}

/** As a flag spells them. The files that fit a pattern tell which environments there are. */
function byPattern(dir: string, given: readonly string[]): Arguments {
  const patterns = given.map((each) => each.replaceAll('{folder}', path.basename(dir)));
  const envs = patterns
    .filter((pattern) => pattern.includes('{env}') && !/^\w+=/.test(pattern))
    .flatMap((pattern) => {
      const parts = path.posix.normalize(pattern).split('{env}');
      const glob = parts.map((part) => part && fastGlob.escapePath(part)).join('*');
      const shape = new RegExp(`^${parts.map(escapeRegExp).join('([^/]+)')}$`);
      return fastGlob
        .sync(glob, { cwd: dir })
        .filter((name) => !sampledBy(name) && automaticVarFiles([name]).length === 0)
        .flatMap((name) => shape.exec(name)?.[1] ?? []);
    });
  return {
    envs: [...new Set(envs)].filter((env) => !COMMON.test(env)),
    of: (env) => patterns.map((pattern) => pattern.replaceAll('{env}', env)),
  };
}

const settingsAmong = (names: readonly string[]): string[] =>
  names.filter(
    (name) =>
      ENDING.test(name) &&
      !/(^|\/)\.|(^|[/._-])(example|sample|template)\./.test(name) &&
      !NO_SETTINGS.test(name),
  );

export function varFilesIn(dir: string, names: readonly string[], given: readonly string[]): Arguments {
  if (given.length > 0) return byPattern(dir, given);
  const automatic = automaticVarFiles(names);
  const isVarFile = (name: string): boolean =>
    /\.tfvars(\.json)?$/.test(name) && !namesBackend(name) && !automatic.includes(name);
  return byOwner(settingsAmong(names).filter(isVarFile));
}

/** Whether a root module has a backend file for each of several environments, beside its code or in their folders. */
export function servesEnvironments(dir: string): boolean {
  const names = fastGlob.sync('**', { cwd: dir, deep: 3 });
  const withCode = names
    .filter((name) => isCode(name) && name.includes('/'))
    .map((name) => path.dirname(name));
  const own = names.filter((name) => !withCode.some((folder) => name.startsWith(`${folder}/`)));
  return backendFilesIn(dir, own, []).envs.length > 1;
}

export function backendFilesIn(dir: string, names: readonly string[], given: readonly string[]): Arguments {
  return given.length > 0 ? byPattern(dir, given) : byOwner(settingsAmong(names).filter(namesBackend));
}
