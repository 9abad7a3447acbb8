import { readdirSync, readFileSync, statSync } from 'node:fs';
import { copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { withLock } from './lock.js';
import { licenceNotices } from './notices.js';

export const projectRoot = path.dirname(path.dirname(fileURLToPath(import.meta.url)));

export const { dependencies } = JSON.parse(readFileSync(path.join(projectRoot, 'package.json'), 'utf8'));

const dist = path.join(projectRoot, 'dist');
const cli = path.join(dist, 'cli.js');

/**
 * Node.js 20 takes about 30 ms to read a megabyte of code, and half a millisecond to find a file. So what every command
 * needs is one file, and what every run needs is another. Each holds all that its modules import, unless an earlier one does.
 */
const CLI_GROUPS = [
  // Keeps `--version` from reading the commands.
  { name: 'first', test: /^(src\/cli\/standard-streams\.ts|package\.json)$/ },
  { name: 'common', test: /^src\/cli\/(start|commands\/inspect\/graph)\.ts$/ },
  // A run must be able to say what it did also when no more files can be opened.
  { name: 'run', test: /^src\/(cli\/commands\/run\/run|report\/(problem|summary\/(summary|terminal)))\.ts$/ },
];

/** Builds the library and the CLI into `dist/`. */
export async function bundle() {
  await rm(dist, { recursive: true, force: true });
  await buildLibrary(Object.keys(dependencies));
  await buildCli(Object.keys(dependencies).filter((name) => !/^\d/.test(dependencies[name])));
}

/** Holds only our own code. What is imported on demand becomes a chunk. */
async function buildLibrary(external) {
  const chunks = await chunksOf(
    { input: 'src/index.ts', external },
    { format: 'esm', entryFileNames: 'index.mjs', chunkFileNames: 'chunks/[name]-[hash].mjs' },
  );
  await writeChunks(chunks, dist);
  await copyFile(path.join(projectRoot, 'src/library/api.d.ts'), path.join(dist, 'index.d.mts'));
}

/**
 * CommonJS, which loads faster. It holds a copy of each dependency with an exact version: those that every run needs, and
 * whose 300 files take Node.js longer to find than a small plan takes.
 */
async function buildCli(external) {
  const groups = CLI_GROUPS.map(({ name, test }) => ({
    name,
    test: (file) => test.test(path.relative(projectRoot, file).replaceAll(path.sep, '/')),
  }));
  const chunks = await chunksOf(
    { input: 'src/cli/main.ts', external },
    {
      format: 'cjs',
      entryFileNames: 'cli.js',
      chunkFileNames: 'cli/[name]-[hash].js',
      codeSplitting: { groups },
    },
  );
  await writeFile(path.join(dist, 'THIRD-PARTY-NOTICES.txt'), licenceNotices(chunks));
  await writeFile(path.join(dist, 'package.json'), '{ "type": "commonjs" }\n');
  await writeChunks(chunks, dist);
}

/** `external` names the packages that are left out. A warning fails the build. */
export async function chunksOf({ external = [], ...input }, output) {
  const { build } = await import('rolldown');
  const built = await build({
    cwd: projectRoot,
    platform: 'node',
    external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
    resolve: { mainFields: ['module', 'main'] },
    transform: { target: 'node20' },
    // Such an import still keeps a module out of the commands that do not import it otherwise.
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    onLog: (level, log, handle) => handle(level === 'warn' ? 'error' : level, log),
    write: false,
    ...input,
    // Names and lines stay, so that the stack trace in a bug report can be read.
    output: { minify: 'dce-only', comments: false, strict: true, externalLiveBindings: false, ...output },
  });
  return built.output;
}

/** The entry comes last, since its time says that the build is whole. */
export async function writeChunks(chunks, folder) {
  for (const { fileName, code, isEntry } of chunks.toSorted((a, b) => a.isEntry - b.isEntry)) {
    const file = path.join(folder, fileName);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, asAscii(code), { mode: isEntry && code.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** One wide character doubles the size of the text in V8. */
const asAscii = (code) =>
  code.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The path of the CLI, which is built first if any source is newer. */
export async function freshCli() {
  await withLock(dist, async () => {
    if (isStale()) await bundle();
  });
  return cli;
}

function isStale() {
  const modified = (file) =>
    statSync(path.resolve(projectRoot, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = ['src', 'scripts'].flatMap((folder) =>
    readdirSync(path.join(projectRoot, folder), { recursive: true }).map((file) => path.join(folder, file)),
  );
  const built = modified(cli);
  return ['package.json', 'package-lock.json', ...sources].some((file) => modified(file) > built);
}
