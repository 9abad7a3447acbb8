import path from 'node:path';
import type { EngineKind } from '../engine/locate.ts';
import { parseHcl } from '../hcl/syntax/parser.ts';
import { readHcl } from '../hcl/syntax/read.ts';
import { Diagnostic, messageOf } from '../support/diagnostic.ts';
import { isKeywords } from '../support/fs/checked-yaml.ts';
import { isFile, readSource } from '../support/fs/files.ts';
import { ancestorsOf, isWithin } from '../support/fs/paths.ts';
import { remember } from '../support/memo.ts';
import type { SourceFile, SourceRange } from '../support/source.ts';
import { LOCK_FILE } from './init-record.ts';

/** What a file says of the engine that a team uses. */
export interface EngineHint {
  readonly kind: EngineKind;
  /** As it is written, which may be `1.9` or `latest`. */
  readonly version?: string;
  readonly range: SourceRange;
}

type Reader = (file: SourceFile) => EngineHint[] | Promise<EngineHint[]>;

const MISE_FILES = [
  'mise.toml',
  '.mise.toml',
  'mise/config.toml',
  '.mise/config.toml',
  '.config/mise.toml',
  '.config/mise/config.toml',
];
const READERS = new Map<string, Reader>([
  ['.terraform-version', (file) => versionFile(file, 'terraform')],
  ['.opentofu-version', (file) => versionFile(file, 'opentofu')],
  ['.tool-versions', toolVersions],
  ...MISE_FILES.map((name) => [name, miseTools] as const),
]);

export function kindNamed(name: string): EngineKind | undefined {
  return name === 'terraform' ? name : name === 'tofu' || name === 'opentofu' ? 'opentofu' : undefined;
}

/** As for a version manager, the nearest folder that names an engine decides. `byFolder` spares reading a folder twice. */
export async function nearestPins(
  root: string,
  dir: string,
  byFolder = new Map<string, Promise<EngineHint[]>>(),
): Promise<EngineHint[]> {
  for (const folder of ancestorsOf(dir).filter((each) => isWithin(root, each))) {
    const pins = await remember(byFolder, folder, () => pinsIn(folder));
    if (pins.length > 0) return pins;
  }
  return [];
}

async function pinsIn(folder: string): Promise<EngineHint[]> {
  const pins: EngineHint[] = [];
  for (const [name, read] of READERS)
    if (isFile(path.join(folder, name))) pins.push(...(await read(readSource(path.join(folder, name)))));
  return pins;
}

/** The words of each line that has any, without its comment. */
function linesOf(file: SourceFile): { words: string[]; range: SourceRange }[] {
  return [...file.text.matchAll(/^[ \t]*([^\s#][^#\r\n]*)/gm)].map(({ 0: whole, 1: line = '', index }) => ({
    words: line.trim().split(/\s+/),
    range: { file, start: index, end: index + whole.length },
  }));
}

function versionFile(file: SourceFile, kind: EngineKind): EngineHint[] {
  return linesOf(file)
    .slice(0, 1)
    .map(({ words, range }) => ({ kind, version: words[0], range }));
}

function toolVersions(file: SourceFile): EngineHint[] {
  return linesOf(file).flatMap(({ words: [tool = '', version], range }) => {
    const kind = kindNamed(tool);
    return kind ? { kind, version, range } : [];
  });
}

async function miseTools(file: SourceFile): Promise<EngineHint[]> {
  const { parse } = await import('smol-toml');
  let tools: unknown;
  try {
    ({ tools } = parse(file.text));
  } catch (error) {
    throw new Diagnostic({
      summary: `Cannot read which engine ${file.path} names`,
      detail: messageOf(error).trim(),
      fix: 'Mend the file.',
    });
  }
  return Object.entries(isKeywords(tools) ? tools : {}).flatMap(([tool, value]) => {
    // A tool may carry its backend, as in aqua:hashicorp/terraform.
    const kind = kindNamed(tool.split(/[:/]/).at(-1) ?? '');
    const first: unknown = Array.isArray(value) ? value[0] : value;
    const version = isKeywords(first) ? first.version : first;
    // The parser keeps no positions.
    const line = linesOf(file).find(({ words }) => words[0]?.split(/["'=\]]|tools\./).includes(tool));
    const range = line?.range ?? { file, start: 0, end: 0 };
    return kind ? { kind, version: typeof version === 'string' ? version : undefined, range } : [];
  });
}

/** OpenTofu also locks a provider from Terraform's registry where a module names that host, so its own host counts first. */
export function lockedRegistry(dir: string): EngineHint[] {
  const location = path.join(dir, LOCK_FILE);
  const { blocks } = isFile(location) ? parseHcl(readHcl(location)) : { blocks: [] };
  const from = (host: string, kind: EngineKind): EngineHint[] =>
    blocks
      .filter(({ labels }) => labels[0]?.startsWith(`${host}/`))
      .map(({ headerRange }) => ({ kind, range: headerRange }));
  const hints = [...from('registry.opentofu.org', 'opentofu'), ...from('registry.terraform.io', 'terraform')];
  return hints.slice(0, 1);
}
