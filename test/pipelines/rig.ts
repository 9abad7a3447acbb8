import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { join } from 'shlex';
import { expect } from 'vitest';
import { cliArguments, programPath, serve } from '../support/index.ts';

export const after = (...paths) => `dependencies {\n  paths = ${JSON.stringify(paths)}\n}\n`;

/** A PATH with `terrafold` on it, as a job's install step leaves it. */
export async function jobPath(box, ...programs) {
  const bin = path.join(box.home, 'bin');
  mkdirSync(bin, { recursive: true });
  const script = `#!/bin/sh\nexec ${join([process.execPath, ...(await cliArguments())])} "$@"\n`;
  writeFileSync(path.join(bin, 'terrafold'), script, { mode: 0o755 });
  return [bin, box.env.PATH, ...programs.map((name) => path.dirname(programPath(name)))].join(path.delimiter);
}

/**
 * Runs the sandbox's GitLab pipeline, in which no job may fail. `known` are the project's variables, and `variables`
 * those of this pipeline. The runner goes to the network only for images and remote includes.
 */
export async function runGitLab(box, { known, variables = {}, flags = [], env = {} }) {
  box.write('.gitlab-ci-local-variables.yml', JSON.stringify(known));
  const args = [
    createRequire(import.meta.url).resolve('gitlab-ci-local/src/index.js'),
    ...['--shell-isolation', '--force-shell-executor', '--no-artifacts-to-source', '--no-color'],
    ...Object.entries(variables).map(([name, value]) => `--variable=${name}=${value}`),
    ...flags,
  ];
  const { exitCode, stdout, stderr } = await box.exec(process.execPath, args, {
    env: { ...env, PATH: await jobPath(box, 'rsync') },
  });
  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout + stderr).not.toMatch(/FAIL/);
  return { stdout, stderr };
}

/** A JSON API on loopback. Each key is a method and a pattern, whose groups go to its function. */
export function serveApi(routes) {
  return serve(async (request, response) => {
    if (request.headers.authorization !== 'Bearer secret-token') return response.writeHead(401).end();
    const url = new URL(request.url, 'http://127.0.0.1');
    for (const [route, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${route}$`).exec(`${request.method} ${url.pathname}`);
      if (!match) continue;
      const body = request.method === 'GET' ? undefined : await json(request);
      const result = answer({ id: Number(match[1]), path: url.pathname, query: url.searchParams, body });
      return response.end(Buffer.isBuffer(result) ? result : JSON.stringify(result));
    }
    response.writeHead(404).end();
  });
}

/** What a job on GitHub needs to reach `api`. */
export const githubEnv = (api) => ({
  GITHUB_API_URL: api.url,
  GITHUB_REPOSITORY: 'o/r',
  TERRAFOLD_CI_TOKEN: 'secret-token',
});

/** A run on GitHub that applied this commit. */
export const appliedRun = (commit) => ({
  id: 1,
  head_sha: commit,
  event: 'push',
  status: 'completed',
  conclusion: 'success',
});

/** Whether GitHub would start a job, for the few forms that our apply jobs' conditions use. */
export function wouldStart(job, results, idle) {
  const expression = job.if
    .slice(3, -2)
    .replaceAll('needs.start.outputs.idle', 'idle')
    .replace(/needs\.([\w-]+)\.result/g, (_, id) =>
      JSON.stringify(job.needs.includes(id) ? results[id] : ''),
    );
  const contains = (text, part) => text.includes(part);
  return new Function('cancelled', 'contains', 'idle', `return ${expression}`)(() => false, contains, idle);
}

export function lint(box, file) {
  return box.exec(programPath('actionlint'), ['-shellcheck', programPath('shellcheck'), '-pyflakes=', file]);
}
