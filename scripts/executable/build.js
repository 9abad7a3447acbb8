// Builds one program that holds Terrafold, its libraries and the Node.js that runs this script.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { inject } from 'postject';
import { projectRoot } from '../bundle.js';
import { licenceNotices } from '../notices.js';
import { bundleWhole } from './bundle.js';

const { platform, arch, execPath } = process;
const name = platform === 'win32' ? `terrafold-windows-${arch}.exe` : `terrafold-${platform}-${arch}`;
const run = (program, ...args) => execFileSync(program, args, { stdio: 'pipe' });

async function link(program, work, { main, assets }) {
  const [config, output] = ['sea.json', 'sea.blob'].map((file) => path.join(work, file));
  // No code cache: Node.js warns at each start where it does not fit the machine.
  await writeFile(config, JSON.stringify({ main, assets, output, disableExperimentalSEAWarning: true }));
  run(execPath, '--experimental-sea-config', config);
  await copyFile(execPath, program);
  await chmod(program, 0o755);
  if (platform === 'darwin') run('codesign', '--remove-signature', program);
  await inject(program, 'NODE_SEA_BLOB', await readFile(output), {
    sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
    machoSegmentName: 'NODE_SEA',
  });
  if (platform === 'darwin') run('codesign', '--sign', '-', program);
  run(program, '--version');
}

/** From where the Windows archive, the other archives and the Linux packages keep it. */
async function nodeNotice() {
  const file = ['.', '..', '../share/doc/nodejs', '../share/doc/node']
    .map((folder) => path.join(path.dirname(execPath), folder, 'LICENSE'))
    .find(existsSync);
  if (!file)
    console.error('This Node.js came without its LICENSE. Add it to the notices before you publish.');
  const text = file ? await readFile(file, 'utf8') : 'See the file LICENSE of that release.';
  return { title: `Node.js ${process.versions.node}`, text: text.trim() };
}

if (process.config.variables.node_shared) {
  console.error(
    `${execPath} needs a shared libnode, so a copy would not run alone. Use an official Node.js.`,
  );
  process.exit(1);
}

const destination = path.resolve(process.argv[2] ?? path.join(projectRoot, 'dist-executable'));
await mkdir(destination, { recursive: true });
const work = await mkdtemp(path.join(destination, 'work-'));
try {
  const bundled = await bundleWhole(work);
  await link(path.join(work, name), work, bundled);
  const notices = licenceNotices(bundled.chunks, [await nodeNotice()]);
  await writeFile(path.join(destination, `${path.parse(name).name}.notices.txt`), notices);
  // Last, so that a failed build leaves no plain Node.js under our name.
  await rename(path.join(work, name), path.join(destination, name));
} finally {
  await rm(work, { recursive: true, force: true });
}
console.log(path.join(destination, name));
