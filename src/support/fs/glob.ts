import path from 'node:path';
import { Diagnostic } from '../diagnostic.ts';
import { relativePath } from './paths.ts';
import { escapeRegExp } from '../text/regexp.ts';

export type Matcher = (text: string) => boolean;

const TOKEN = /\\.|(?<![^/])\*\*\/|\*\*|\[[^\]]+\]|./gsu;
const WILDCARDS: Readonly<Record<string, string>> = {
  '**/': '(?:.*/)?',
  '**': '.*',
  '*': '[^/]*',
  '?': '[^/]',
  '{': '(?:',
  '}': ')',
};

/**
 * Unlike a shell's globs, these also match addresses, hidden folders and `..`. With `needsFolder`, `**` before a
 * slash stands for at least one folder.
 */
export function textMatcher(glob: string, { needsFolder = false } = {}): Matcher {
  let depth = 0;
  const source = glob.replace(TOKEN, (token) => {
    depth += Number(token === '{') - Number(token === '}');
    if (token === '**/' && needsFolder) return '.*/';
    if (token === ',' && depth > 0) return '|';
    if (/^\[./s.test(token)) return token.replace(/^\[!/, '[^');
    return WILDCARDS[token] ?? escapeRegExp(token.replace(/^\\(?=.)/s, ''));
  });
  try {
    const pattern = new RegExp(`^${source}$`, 'su');
    return (text) => pattern.test(text);
  } catch {
    throw new Diagnostic({
      summary: `"${glob}" is not a valid glob`,
      fix: 'Check its brackets and braces, or put a backslash before one that is part of a name.',
    });
  }
}

/** Matches absolute paths against a glob that is read from `folder`, whose own name is never a pattern. */
export function pathMatcher(glob: string, folder: string): Matcher {
  const relative = relativePath(folder, path.resolve(folder, glob));
  const [up = ''] = /^(\.\.(\/|$))*/.exec(relative) ?? [];
  const base = path.resolve(folder, up);
  const rest = relative.slice(up.length) || '.';
  const matches = textMatcher(rest);
  return (target) => {
    const name = relativePath(base, target);
    return name === rest || (!/^\.\.(\/|$)/.test(name) && (name !== '.' || rest === '**') && matches(name));
  };
}
