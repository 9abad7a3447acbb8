import path from 'node:path';
import fastGlob from 'fast-glob';
import { ignoreFsErrors, readBytes } from '../../support/fs/files.ts';
import { isWithin, relativePath } from '../../support/fs/paths.ts';
import { repositoryRoot } from '../../support/fs/repository.ts';
import { escapeRegExp } from '../../support/text/regexp.ts';
import type { Place, Remark } from '../model/env-copy.ts';

const AUTOMATION = [
  '**/{Makefile,makefile,GNUmakefile,Jenkinsfile*,justfile,Justfile,Dockerfile*,CODEOWNERS,package.json,.envrc}',
  '**/*.{mk,sh,bash,ps1,bat,cmd,py,groovy,yml,yaml}',
  '**/{bin,scripts}/!(*.*)',
];
const NOT_OURS = '**/{.git,.terraform,.terragrunt-cache,.terrafold-migrate,node_modules,.venv,vendor}/**';
const RUNS_ENGINE =
  /\b(terraform|tofu)\s+(-chdir\S*\s+)?(-chdir|init|plan|apply|destroy|output|import|state|workspace|validate)\b/;
/** `$ENV`, `$(ENV)`, `${env}` and `${{ matrix.env }}`. */
const VARIABLE = String.raw`\$(?:\w+|\([^)]*\)|\{+[^}]*\}+)`;
/** A bare `dev` names a folder only after one of these, or before a slash. */
const LEADS_TO_FOLDER = String.raw`(?:\b(?:cd|pushd) |-C |(?:dir|directory|path|root)["']?\s*[:=(]\s*)["']?`;
const MOST_LINES = 8;

/** How a script in one of the `bases` would name the folder. */
function spellingsOf({ dir, env }: Place, bases: readonly string[]): string[] {
  return bases.flatMap((base) => {
    const name = relativePath(base, dir);
    if (isWithin(dir, base)) return [];
    const plain = escapeRegExp(name);
    if (!name.includes('/'))
      return [`(?:${LEADS_TO_FOLDER}|\\./)${plain}(?![\\w.-])`, `(?<![\\w./-])${plain}/`];
    const steps = name
      .split('/')
      .map((step) => (step === env ? `(?:${escapeRegExp(env)}|${VARIABLE})` : escapeRegExp(step)));
    return `(?<![\\w-])${steps.join('/')}(?![\\w.-])`;
  });
}

/** Lists the lines of CI files, Makefiles and scripts that name an old folder or run the plain engine. */
export function remarkOnCallers(root: string, places: readonly Place[], remark: Remark): void {
  const top = repositoryRoot(root) ?? root;
  const options = {
    cwd: top,
    dot: true,
    ignore: [NOT_OURS],
    followSymbolicLinks: false,
    suppressErrors: true,
  };
  const found = fastGlob
    .sync(AUTOMATION, options)
    .sort()
    .flatMap((name) => {
      const file = path.join(top, name);
      const bases = [...new Set([top, root, path.dirname(file)])];
      const spellings = new Set(places.flatMap((place) => spellingsOf(place, bases)));
      const pattern = new RegExp([RUNS_ENGINE.source, ...spellings].join('|'));
      const lines = (ignoreFsErrors(() => readBytes(file).toString()) ?? '').split('\n');
      const numbers = lines.flatMap((line, at) => (!/^\s*#/.test(line) && pattern.test(line) ? at + 1 : []));
      const more = numbers.length > MOST_LINES ? ` and ${numbers.length - MOST_LINES} more` : '';
      return numbers.length > 0
        ? `${relativePath(root, file)}:${numbers.slice(0, MOST_LINES).join(', ')}${more}`
        : [];
    });
  const lines =
    found.length > 0 ? ` These lines name an old folder or run the plain engine:\n${found.join('\n')}` : '';
  remark(`Scripts and CI must run terrafold in the units from now on.${lines}`);
}
