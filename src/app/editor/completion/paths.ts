import path from 'node:path';
import type { ConfigFile } from '../../../config/load/config-file.ts';
import { parseSource } from '../../../config/sources/address.ts';
import { hclString } from '../../../hcl/syntax/write.ts';
import { ancestorsOf, isWithin } from '../../../support/fs/paths.ts';
import { baseOf } from '../subject/paths.ts';
import type { Context } from './context.ts';
import type { Completion } from './item.ts';

/** The next part of a path. `root` is the top of the tree. May suspend. */
export function pathsFor(
  root: string,
  file: ConfigFile,
  { use, folder, range, blocks }: Extract<Context, { kind: 'path' }>,
): Completion[] {
  const typed = file.evaluate(folder);
  if (typed.kind !== 'string') return [];
  if (use === 'source' && typed.value !== '' && parseSource(typed.value, file.dir).kind !== 'local')
    return [];
  const { loader } = file.unit;
  const bases =
    use === 'above'
      ? ancestorsOf(path.dirname(file.dir)).filter((above) => isWithin(root, above))
      : [baseOf(file, use)];
  // As after "${get_terragrunt_dir()}".
  const slash = typed.value === '' || typed.value.endsWith('/') ? '' : '/';
  const wantsFolder =
    use === 'source' || (blocks.at(-1)?.type.startsWith('dependenc') === true && use === 'config');
  const showsHidden = range.file.text[range.start] === '.' && range.file.text[range.start + 1] !== '.';
  const items = bases.flatMap((base) => {
    const parent = path.resolve(base, typed.value);
    return loader.namesIn(parent).flatMap((name): Completion[] => {
      const entry = path.join(parent, name);
      const kind = loader.kindOf(entry);
      if (!kind || entry === file.path || (name.startsWith('.') && !showsHidden)) return [];
      if (kind === 'file' && (wantsFolder || (use === 'config' && !/\.hcl(\.json)?$/.test(name)))) return [];
      if (kind === 'folder' && wantsFolder && entry === file.dir) return [];
      const detail = kind === 'folder' && loader.configAt(entry) ? 'unit' : undefined;
      return [{ label: name, kind, detail, text: slash + hclString(name).slice(1, -1) }];
    });
  });
  const goesUp = use !== 'above' && (typed.value === '' || typed.value.endsWith('../'));
  return goesUp ? [...items, { label: '..', kind: 'folder', text: '../' }] : items;
}
