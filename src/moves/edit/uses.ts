import path from 'node:path';
import { ConfigFile } from '../../config/load/config-file.ts';
import type { UnitConfig } from '../../config/load/unit.ts';
import { SIGNATURE } from '../../config/schema/schema.ts';
import { isStackFile } from '../../config/schema/stack-schema.ts';
import { includedBy } from '../../config/stacks/components.ts';
import { findFiles } from '../../graph/discovery.ts';
import type { Body, Expression } from '../../hcl/syntax/ast.ts';
import { isCode, parseModuleFile } from '../../module/files.ts';
import { ifValid, orElse } from '../../support/diagnostic.ts';
import { isFile, realPath, statOf } from '../../support/fs/files.ts';
import { ancestorsOf, forwardSlashes, isWithin } from '../../support/fs/paths.ts';
import { remember } from '../../support/memo.ts';
import { textOf } from '../../support/source.ts';
import { admitSignals } from '../../support/stoppable.ts';
import { settle } from '../../support/suspend.ts';
import { stackHomeOf } from '../../workdir/stacks/generate.ts';
import { type Mention, mentionsIn } from './mentions.ts';
import { type Destination, destinationOf, joined, type Part } from './respell.ts';
import type { Scope } from './survey.ts';

/** A file, as one unit or module reads it. */
export interface Reader {
  readonly path: string;
  readonly dir: string;
  /** Absent for a module's code. */
  readonly config?: ConfigFile;
}

/** A path that a reader finds in its file. */
export interface Use {
  readonly reader: Reader;
  /** The file that holds the text, which a link may lead to. */
  readonly file: string;
  readonly mention: Mention;
  readonly parts: readonly Part[];
  readonly base: string;
  readonly destination: Destination;
  readonly exists: boolean;
}

/** The paths in these configs, in the files that they have opened, and in all the code of the tree. */
export async function usesIn(scope: Scope, configs: readonly UnitConfig[], from: string): Promise<Use[]> {
  const mentions = new Map<Body, Mention[]>();
  const uses: Use[] = [];
  const add = async (reader: Reader, body: Body | undefined): Promise<void> => {
    await admitSignals(true);
    if (!body || !isHandWritten(reader.path, body)) return;
    for (const mention of remember(mentions, body, () => mentionsIn(body))) {
      const whole = await useOf(reader, mention, from);
      const isWhole = whole && (whole.exists || mention.words.length === 0);
      const found = isWhole
        ? [whole]
        : await Promise.all(mention.words.map((word) => useOf(reader, word, from)));
      uses.push(...found.filter((use) => use !== undefined));
    }
  };
  for (const { file, opened } of configs)
    for (const config of [file, ...opened.values()])
      await add(
        { path: config.path, dir: config.dir, config },
        ifValid(() => config.body),
      );
  for (const { file: config } of configs.filter(({ file }) => isStackFile(file.path)))
    for (const body of await orElse(
      [],
      settle(() => includedBy(config)),
    ))
      await add({ path: body.range.file.path, dir: config.dir, config }, body);
  for (const file of findFiles(scope.top, isCode, scope.options))
    await add(
      { path: file, dir: path.dirname(file) },
      ifValid(() => parseModuleFile(file)),
    );
  return uses;
}

function isHandWritten(file: string, { range }: Body): boolean {
  const folder = path.dirname(file);
  return !range.file.text.split('\n', 1)[0]?.includes(SIGNATURE) && stackHomeOf(folder) === folder;
}

async function useOf(reader: Reader, mention: Mention, from: string): Promise<Use | undefined> {
  const parts = await partsOf(reader, mention);
  const text = joined(parts);
  const base = text && baseOf(reader, mention, text);
  if (!base || text.includes('\0') || text.length > 1024) return undefined;
  const destination = destinationOf(text, base, mention.isSource);
  const exists = ifValid(() => statOf(destination.place)) !== undefined;
  const isNamed = isWithin(from, destination.place);
  const isAnchored = !parts[0]?.isLiteral && (path.isAbsolute(text) || /^\.\.?\//.test(text));
  // Dots and slashes alone are more often text to look for than a path.
  const isLikely = /^\.\.?\/.*[^./]/.test(text) ? exists || isNamed : path.isAbsolute(text) && isNamed;
  if (!mention.isPath && !isAnchored && !isLikely) return undefined;
  return { reader, file: realPath(reader.path), mention, parts, base, destination, exists };
}

function baseOf(reader: Reader, { base }: Mention, text: string): string | undefined {
  if (base === 'parents')
    return ancestorsOf(path.dirname(reader.dir)).find((above) =>
      ifValid(() => statOf(path.join(above, text))),
    );
  return base === 'file' ? path.dirname(reader.path) : reader.dir;
}

/** Where a piece is unknown, the folders before it. The last part is then cut short. */
export async function partsOf(reader: Reader, { pieces }: Mention): Promise<Part[]> {
  const parts: Part[] = [];
  for (const piece of pieces) {
    const text = 'text' in piece ? piece.text : await textFor(reader, piece.expression);
    if (text !== undefined) parts.push({ text, isLiteral: 'text' in piece });
    else {
      const last = parts.findLastIndex((part) => part.isLiteral && part.text.includes('/'));
      const folders = parts[last]?.text.replace(/[^/]*$/, '');
      return folders ? [...parts.slice(0, last), { text: folders, isLiteral: true }] : [];
    }
  }
  return parts;
}

async function textFor({ config, dir }: Reader, expression: Expression): Promise<string | undefined> {
  if (config) {
    const value = await orElse(
      undefined,
      settle(() => config.evaluate(expression)),
    );
    return value?.kind === 'string' ? value.value : undefined;
  }
  const name = textOf(expression.range);
  const isRoot = /^path\.(root|cwd)$/.test(name) && isFile(path.join(dir, 'terragrunt.hcl'));
  return name === 'path.module' || isRoot ? forwardSlashes(dir) : undefined;
}

/** The same reader once its files have moved. `open` gives each unit's new evaluation. */
export function readerAfter(
  { path: file, dir, config }: Reader,
  moved: (place: string) => string,
  open: (configPath: string) => UnitConfig,
): Reader {
  const twinOf = ({ unit, path: own, origin }: ConfigFile): ConfigFile => {
    const twin = open(moved(unit.file.path));
    return origin ? new ConfigFile(twin, moved(own), { ...origin, by: twinOf(origin.by) }) : twin.file;
  };
  return { path: moved(file), dir: moved(dir), config: config && twinOf(config) };
}
