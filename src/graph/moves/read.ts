import path from 'node:path';
import type { Problem } from '../../support/diagnostic.ts';
import { type Keywords, readChecked, type Rule, text } from '../../support/fs/checked-yaml.ts';
import type { MovesFile, RecordedMove } from './moves.ts';

const PAGE = 'docs/refactoring.md';
const folder = text(/^[^/\\]/, 'a relative path');
const address = text(/^[a-zA-Z_]\S*\./, 'the address of a resource or a module');

const SCHEMA: Rule = {
  required: ['version'],
  keys: {
    version: { wants: '1, the only version that this release reads', accepts: (value) => value === 1 },
    moves: {
      items: {
        required: ['from'],
        conflict,
        keys: {
          from: folder,
          to: folder,
          address,
          new_address: address,
          resources: text(/^(destroy|forget)$/, 'destroy or forget'),
        },
      },
    },
  },
};

interface Entry {
  readonly from: string;
  readonly to?: string;
  readonly address?: string;
  readonly new_address?: string;
  readonly resources?: 'destroy' | 'forget';
}

function conflict({ from, to, address, new_address, resources }: Keywords): Problem | undefined {
  const isMove = typeof to === 'string' && path.relative(String(from), to) !== '' && !resources;
  if (isMove ? (address ?? !new_address) : resources && !(to ?? address ?? new_address)) return undefined;
  return {
    summary: `The entry for ${String(from)} is neither a move nor a removal`,
    fix: `Give it another folder in "to", or else only "resources". See ${PAGE}.`,
  };
}

export function readMovesFile(file: string): MovesFile {
  const { moves = [] } = readChecked(file, SCHEMA, PAGE) as { moves?: Entry[] };
  const absolute = (written: string): string => path.resolve(path.dirname(file), written);
  const moveOf = ({ address, new_address, resources, ...entry }: Entry): RecordedMove => {
    const [from, to] = [absolute(entry.from), absolute(entry.to ?? '')];
    if (resources) return { kind: 'removal', from, resources };
    if (!address) return { kind: 'folder', from, to };
    return { kind: 'resource', from, to, address, newAddress: new_address ?? address };
  };
  return { path: file, moves: moves.map(moveOf) };
}
