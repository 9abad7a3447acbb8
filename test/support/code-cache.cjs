// Node.js 22 keeps the CLI's compiled code between starts. Node.js 20 does not, and compiling takes a third of a short
// run. `sandbox().run` preloads this to do the same there. Tests that start the CLI in another way run it as it is.
const { readFileSync, renameSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const path = require('node:path');
const v8 = require('node:v8');
const { Script } = require('node:vm');

const chunks = path.join(path.dirname(process.argv[1]), 'cli');
// The tests put a link to this file in a folder of the run.
const folder = path.dirname(process.execArgv.at(-1));

/** So many runs add the functions that they compiled. With all functions, the cache would be slow to load. */
const WRITERS = 24;

// V8 rejects code that was compiled under other flags, Node's own too. So Node's modules come first, and then one set of
// flags serves all commands. Like those that the CLI would set, they change only its speed.
for (const name of [
  'child_process',
  'crypto',
  'fs/promises',
  'os',
  'stream/promises',
  'timers/promises',
  'tty',
])
  require(`node:${name}`);
v8.setFlagsFromString(
  '--liftoff-only --interrupt-budget=1000000 --no-turbo-inlining --no-incremental-marking --semi-space-growth-factor=16',
);
v8.setFlagsFromString = () => {};

function read(file) {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}

// Each chunk may add a listener, and a warning would end up in the output under test.
process.setMaxListeners(0);

const compile = Module.prototype._compile;
Module.prototype._compile = function (code, filename, ...rest) {
  if (path.dirname(filename) !== chunks) return compile.call(this, code, filename, ...rest);

  // A chunk's name holds a hash of its code. The first byte of its cache counts the writers.
  const file = path.join(folder, path.basename(filename));
  const cached = read(file);
  // Cached code cannot call import() itself.
  const body = code.replace(/\bimport\((?=")/g, '$import(');
  const script = new Script(
    `(function (exports, require, module, __filename, __dirname, $import) {${body}\n})`,
    {
      filename,
      cachedData: cached?.subarray(1),
    },
  );
  const writers = cached?.[0] ?? 0;
  if (writers < WRITERS)
    process.on('exit', () => {
      writeFileSync(
        `${file}.${process.pid}`,
        Buffer.concat([Buffer.of(writers + 1), script.createCachedData()]),
      );
      renameSync(`${file}.${process.pid}`, file);
    });
  const given = [
    this.exports,
    Module.createRequire(filename),
    this,
    filename,
    chunks,
    (name) => import(name),
  ];
  return script.runInThisContext().apply(this.exports, given);
};
