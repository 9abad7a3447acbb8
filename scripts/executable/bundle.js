import { isBuiltin } from 'node:module';
import path from 'node:path';
import { chunksOf, projectRoot, writeChunks } from '../bundle.js';

const WASM = 'hcl2json.wasm.gz';
const READS_WASM = 'await fs.readFile((0, path_1.join)(__dirname, "..", "main.wasm.gz"))';

/** hcl2json reads its WebAssembly from its own folder, and an executable has none. */
const wasmFromAsset = {
  name: 'wasm-from-asset',
  transform: {
    filter: { id: /hcl2json[\\/]lib[\\/]bridge\.js$/ },
    handler(code) {
      if (!code.includes(READS_WASM)) throw new Error('hcl2json loads its WebAssembly in a new way.');
      return code.replace(READS_WASM, `require("node:sea").getRawAsset("${WASM}")`);
    },
  },
};

/** hcl2json asks for the first only on an older Node.js. debug does without the second, which is no dependency of ours. */
const LEFT_OUT = ['performance', 'supports-color'];

/** The bundler says nothing of a package that it cannot find inside a `try`. */
const refuseMissing = {
  name: 'refuse-missing',
  resolveId: {
    filter: { id: /^[^./]/ },
    async handler(name, importer, { kind }) {
      if (isBuiltin(name) || (await this.resolve(name, importer, { kind }))) return null;
      throw new Error(`The executable would lack ${name}.`);
    },
  },
};

/** Bundles the CLI with every library into `folder`. Returns what Node.js is to embed, and the bundler's record of it. */
export async function bundleWhole(folder) {
  const oneFile = (entryFileNames) => ({
    format: 'cjs',
    entryFileNames,
    codeSplitting: false,
    dynamicImportInCjs: false,
  });
  await writeChunks(await chunksOf({ input: 'scripts/executable/entry.js' }, oneFile('entry.js')), folder);
  const chunks = await chunksOf(
    { input: 'src/cli/main.ts', external: LEFT_OUT, plugins: [wasmFromAsset, refuseMissing] },
    oneFile('cli.js'),
  );
  await writeChunks(chunks, folder);
  const assets = {
    'cli.js': path.join(folder, 'cli.js'),
    [WASM]: path.join(projectRoot, 'node_modules/@cdktf/hcl2json/main.wasm.gz'),
  };
  return { main: path.join(folder, 'entry.js'), assets, chunks };
}
