import { splitSource, type SourceText } from './text.ts';

export interface SourceOverrides {
  /** `--source`. A relative path is read from each unit's folder. */
  readonly source?: string;
  /** `--source-map`: from an address without its `//subdir` and query, to what replaces it. */
  readonly sourceMap?: ReadonlyMap<string, string>;
  /** Whether the run covers many units, so that `source` is the root of all their modules. */
  readonly all?: boolean;
}

/** The source that a unit runs with, given the one that it configures, if any. */
export function overrideSource(
  configured: string | undefined,
  { source, sourceMap, all }: SourceOverrides,
): string | undefined {
  if (source && !all) return source;
  if (!configured) return undefined;
  if (!source && !sourceMap?.size) return configured;
  const original = splitSource(configured);
  const root = source || sourceMap?.get(rootOf(original));
  if (!root) return configured;

  const replacement = splitSource(root);
  const subdir = [replacement.subdir, original.subdir || repositoryName(original)].filter(Boolean).join('/');
  const query = replacement.query && `?${replacement.query}`;
  return `${rootOf(replacement).replace(/\/$/, '')}//${subdir}${query}`;
}

function rootOf({ getter, location }: SourceText): string {
  return getter ? `${getter}::${location}` : location;
}

/** Terragrunt takes a module that is a whole repository to be a folder of that name in the replacement. */
function repositoryName({ location }: SourceText): string {
  return /([^/:.]*)[^/:]*\/?$/.exec(location)?.[1] ?? '';
}
