import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { inject } from 'vitest';
import { freshCli } from '../../scripts/bundle.js';
import { copySample } from '../../scripts/sample.js';
import { hermeticEnv, temporaryFolder } from './environment.ts';
import { programPath } from './programs.ts';

/** Contents by relative path. A path that ends in `/` is an empty folder, and text that starts with `#!` is executable. */
export type Files = Record<string, string | Uint8Array>;

export interface RunOptions {
  /** Relative to the sandbox. */
  cwd?: string;
  /** Added to the hermetic environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
}

export interface RunResult {
  exitCode: number;
  stdout: string;
  stderr: string;
}

let builtCli;

/** The bundled CLI. Only a test that asks for it pays for a build. */
export function cliPath(): Promise<string> {
  return (builtCli ??= freshCli());
}

/** Node's arguments for the CLI, with its compiled code kept between starts. */
export async function cliArguments(): Promise<string[]> {
  const preload = process.version.startsWith('v20.') ? ['--require', inject('rig').codeCache] : [];
  return [...preload, await cliPath()];
}

/** A temporary tree with a HOME of its own beside it. Both are deleted when the test run ends. */
export function sandbox(files: Files = {}) {
  const base = temporaryFolder();
  const root = path.join(base, 'repo');
  const home = path.join(base, 'home');
  mkdirSync(root);
  mkdirSync(home);
  const env = hermeticEnv(home);
  const resolve = (...parts: string[]) => path.resolve(root, ...parts);

  function write(entries: Files | string, content: string | Uint8Array = '') {
    if (typeof entries === 'string') return write({ [entries]: content });
    for (const [name, data] of Object.entries(entries)) {
      const isFolder = name.endsWith('/');
      mkdirSync(isFolder ? resolve(name) : path.dirname(resolve(name)), { recursive: true });
      const mode = typeof data === 'string' && data.startsWith('#!') ? 0o755 : 0o644;
      if (!isFolder) writeFileSync(resolve(name), data, { mode });
    }
  }

  async function exec(program: string, args: string[], options: RunOptions = {}): Promise<RunResult> {
    const { execa } = await import('execa');
    const result = await execa(program, args, {
      cwd: resolve(options.cwd ?? '.'),
      env: { ...env, ...options.env },
      extendEnv: false,
      input: options.input ?? '',
      stripFinalNewline: false,
      reject: false,
    });
    if (result.exitCode === undefined) throw result;
    return { exitCode: result.exitCode, stdout: result.stdout, stderr: result.stderr };
  }

  /** Resolves to git's trimmed output, and rejects when git fails. */
  async function git(args: string[], options?: RunOptions) {
    const { exitCode, stdout, stderr } = await exec('git', args, options);
    if (exitCode !== 0) throw new Error(`git ${args.join(' ')} failed: ${stderr}`);
    return stdout.trim();
  }

  /** Commits everything in `cwd`, which becomes a repository on branch `main` if it is none. Resolves to the hash. */
  async function commit(message = 'Change', cwd = '.') {
    if (!existsSync(resolve(cwd, '.git'))) await git(['init', '--initial-branch=main'], { cwd });
    await git(['add', '--all'], { cwd });
    await git(['commit', '--allow-empty', '--message', message], { cwd });
    return git(['rev-parse', 'HEAD'], { cwd });
  }

  const real = (name) => (args: string[], options?: RunOptions) => exec(programPath(name), args, options);

  write(files);
  return {
    root,
    home,
    env,
    path: resolve,
    write,
    read: (name: string) => readFileSync(resolve(name), 'utf8'),
    exists: (name: string) => existsSync(resolve(name)),
    remove: (name: string) => rmSync(resolve(name), { recursive: true }),
    /** Adds `sample-infra/` and `modules/`. */
    copySample: () => copySample(root),
    git,
    commit,
    exec,
    /** Runs the built Terrafold. */
    run: async (args: string[], options?: RunOptions) =>
      exec(process.execPath, [...(await cliArguments()), ...args], options),
    terragrunt: real('terragrunt'),
    terragruntOld: real('terragruntOld'),
    tofu: real('tofu'),
    terraform: real('terraform'),
  };
}

export type Sandbox = ReturnType<typeof sandbox>;
