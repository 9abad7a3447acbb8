import path from 'node:path';
import type { Block } from '../hcl/syntax/ast.ts';
import { readHcl } from '../hcl/syntax/read.ts';
import { referencesIn } from '../hcl/syntax/walk.ts';
import type { Caches } from '../support/cache.ts';
import { ifValid } from '../support/diagnostic.ts';
import { readBytes } from '../support/fs/files.ts';
import { textOf } from '../support/source.ts';
import { blocksOf, moduleFilesIn } from './files.ts';
import { type Variable, variablesIn } from './interface.ts';

/** What we need to know of the code in a working folder. The engine remains the judge of whether it is valid. */
export interface Module {
  /** With `caches`, their ranges may be those of another file with the same text. */
  readonly variables: ReadonlyMap<string, Variable>;
  /** The `backend` or `cloud` block that counts. */
  readonly backend?: Block;
  /** It has an `encryption` block. */
  readonly encrypts: boolean;
  /** The parts that `init` acts on, here and in local modules. When this stays the same, `init` has nothing to do. */
  readonly initText: string;
  /** Those parts use variables, as OpenTofu allows. */
  readonly initUsesVariables: boolean;
  /** The providers that `init` may have to download, by the names that this code and its local modules use. */
  readonly providers: ReadonlySet<string>;
  /** Some file does not parse, so all of the above may be incomplete. */
  readonly broken: boolean;
  /** The folders of the local modules that it calls, at any depth. */
  readonly localModules: readonly string[];
}

/** `ignored` is the name of a file to leave out. With `caches`, files with the same text are parsed once. */
export function inspectModule(folder: string, ignored?: string, caches?: Caches): Module {
  const own: Block[] = [];
  const initParts = new Set<string>();
  const providers = new Set<string>();
  const folders = new Set([folder]);
  let backend: Block | undefined;
  let initUsesVariables = false;
  let encrypts = false;
  let broken = false;

  for (const current of folders) {
    const place = path.relative(folder, current);
    for (const file of moduleFilesIn(current).filter((name) => path.basename(name) !== ignored)) {
      const source = ifValid(() => readHcl(file));
      const blocks = source && ifValid(() => blocksOf(source, caches));
      if (!blocks) {
        initParts.add(readBytes(file).toString());
        broken ||= current === folder;
        continue;
      }
      for (const block of blocks) {
        initParts.add(`${place} ${initPartOf(block)}`);
        initUsesVariables ||= usesVariablesEarly(block);
        for (const name of providersOf(block)) if (name !== 'terraform') providers.add(name);
        const called = localSourceOf(block);
        if (called) folders.add(path.resolve(current, called));
        if (current !== folder) continue;
        own.push(block);
        encrypts ||= settingsIn(block).some(({ type }) => type === 'encryption');
      }
      // A backend block says which file it is in, so it cannot be a shared one.
      const found = current === folder ? backendIn(blocks) : undefined;
      if (found) backend = found.range.file === source ? found : backendIn(blocksOf(source));
    }
  }
  return {
    variables: variablesIn(own),
    backend,
    encrypts,
    initText: [...initParts].sort().join('\n'),
    initUsesVariables,
    providers,
    broken,
    localModules: [...folders].slice(1),
  };
}

/** An engine links to an absolute source, so edits count at once there too. */
export const isLocalSource = (source: string): boolean => /^\.{0,2}[/\\]/.test(source);

/** Undefined unless the block calls a local module. */
export function localSourceOf({ type, body }: Block): string | undefined {
  const source = type === 'module' ? body.attributes.get('source')?.expression : undefined;
  return source?.kind === 'string' && isLocalSource(source.value) ? source.value : undefined;
}

/** The last `backend` or `cloud` block of a file. */
export const backendIn = (blocks: readonly Block[]): Block | undefined =>
  blocks
    .flatMap((block) => settingsIn(block).find(({ type }) => type === 'backend' || type === 'cloud') ?? [])
    .at(-1);

const settingsIn = ({ type, body }: Block): readonly Block[] => (type === 'terraform' ? body.blocks : []);

function initPartOf({ type, labels: [label = ''], body }: Block): string {
  const written = (name: string): string => {
    const attribute = body.attributes.get(name);
    return attribute ? textOf(attribute.expression.range) : '';
  };
  switch (type) {
    case 'terraform':
      return textOf(body.range);
    case 'module':
      return `module ${label} ${written('source')} ${written('version')}`;
    case 'provider':
      return `provider ${label} ${written('version')}`;
    case 'resource':
    case 'data':
    case 'ephemeral':
      return `provider ${written('provider') || label.split('_')[0]}`;
    case 'check':
      return body.blocks.map(initPartOf).join();
    default:
      return '';
  }
}

function providersOf({ type, labels: [label = ''], body }: Block): string[] {
  if (type === 'terraform')
    return body.blocks.flatMap((block) =>
      block.type === 'required_providers' ? [...block.body.attributes.keys()] : [],
    );
  return ['provider', 'resource', 'data', 'ephemeral'].includes(type) ? label.split('_', 1) : [];
}

function usesVariablesEarly({ type, body }: Block): boolean {
  if (type === 'terraform') return referencesIn(body).some(({ root }) => root === 'var' || root === 'local');
  return (
    type === 'module' &&
    ['source', 'version'].some(
      (name) => (body.attributes.get(name)?.expression.kind ?? 'string') !== 'string',
    )
  );
}
