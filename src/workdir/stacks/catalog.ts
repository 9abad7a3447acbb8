import path from 'node:path';
import { CONFIG_NAMES, type ConfigLoader } from '../../config/load/loader.ts';
import { STACK_NAME } from '../../config/schema/stack-schema.ts';
import type { SourceAddress } from '../../config/sources/address.ts';
import {
  type CatalogSource,
  catalogSourcesIn,
  FROM_CATALOG,
  noCasFailure,
  withSources,
} from '../../config/sources/catalog.ts';
import { splitSource } from '../../config/sources/text.ts';
import type { StackPart } from '../../config/stacks/stack.ts';
import { hclString } from '../../hcl/syntax/write.ts';
import { splice, wholeOf } from '../../support/text/edits.ts';
import { relativePath } from '../../support/fs/paths.ts';
import { holdsCredential } from '../../support/fs/secret-files.ts';
import type { SourceFetcher } from '../sources/fetcher.ts';
import type { Contents } from './copy.ts';

/** One that fetches nothing remote has no need of `pin`. */
export type StackFetcher = Pick<SourceFetcher, 'fetch'> & Partial<Pick<SourceFetcher, 'pin'>>;

/** What a block's source gave. */
interface Fetched {
  readonly source: SourceAddress;
  /** The folder that `contents` were read from. */
  readonly from: string;
  readonly contents: Contents;
}

/** Points the copy's `update_source_with_cas` sources back into the catalog that it came from, at the same commit. */
export async function redirectCatalogSources(
  part: StackPart,
  { source, from, contents }: Fetched,
  fetcher: StackFetcher,
  { loader, inMemory }: { readonly loader: ConfigLoader; readonly inMemory?: boolean },
): Promise<void> {
  for (const name of [...CONFIG_NAMES, STACK_NAME]) {
    const copy = contents.get(name);
    if (!copy) continue;
    // Most files need no parsing.
    const body = copy.bytes.includes(FROM_CATALOG) ? loader.parse(path.join(from, name)) : undefined;
    const found = body ? catalogSourcesIn(body, source.subdir) : [];
    if (found[0] && loader.options.noCas) throw noCasFailure(found[0].range);
    const catalog = (found[0] && (await fetcher.pin?.(source, loader.options))) ?? source;
    const addressOf = (each: CatalogSource): string => addressIn(catalog, each, part);
    if (inMemory)
      loader.assumed.edit(path.join(part.dir, name), (now) => withSources(now, source.subdir, addressOf));
    if (inMemory || !body || found.length === 0) continue;
    const quote = name.endsWith('.json') ? jsonString : hclString;
    const edits = found.map((each) => ({ ...each.range, text: quote(addressOf(each)) }));
    const text = splice(wholeOf(body.range.file), edits);
    const isPrivate = (catalog.kind === 'git' && catalog.sshKey !== undefined) || holdsCredential(text);
    contents.set(name, { bytes: Buffer.from(text), mode: isPrivate ? 0o600 : copy.mode });
  }
}

const jsonString = (text: string): string => JSON.stringify(text.replace(/([$%])\{/g, '$1$1{'));

/** A source for the generated file. A path is relative, so that the checkout may move. */
function addressIn(catalog: SourceAddress, written: CatalogSource, part: StackPart): string {
  const whole = path.posix.join('.', written.folder, written.subdir).replace(/^\.\/?$/, '');
  const fromCopy = (place: string): string =>
    (relativePath(part.dir, place) || '.').replace(/^(?!\.\.?(\/|$))/, './');
  const joined = (root: string, subdir: string, query = ''): string =>
    root + (subdir && `//${subdir}`) + (query && `?${query}`);
  if (catalog.kind === 'local') {
    // A unit or a stack must know the catalog's root in its turn. A module takes along only what it asks for.
    return written.block.type === 'terraform'
      ? joined(fromCopy(path.join(catalog.root, written.folder)), written.subdir)
      : joined(fromCopy(catalog.root), whole);
  }
  if (catalog.kind === 'git') {
    const parameters = Object.entries({ ref: catalog.ref, sshkey: catalog.sshKey });
    const query = parameters.flatMap(([name, value]) =>
      value ? `${name}=${encodeURIComponent(value)}` : [],
    );
    return joined(`git::${catalog.url}`, whole, query.join('&'));
  }
  const { getter, location, query } = splitSource(part.block.string('source'));
  if (catalog.kind === 'file') return joined(fromCopy(catalog.file), whole, query);
  const root = getter ? `${getter}::${location}` : location;
  return joined(root, whole, catalog.kind === 'registry' ? `version=${catalog.version}` : query);
}
