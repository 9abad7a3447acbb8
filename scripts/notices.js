import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The licence of every package that has code in the bundle. Packages with the same text share one entry. */
export function licenceNotices(chunks, others = []) {
  const packagesByText = new Map();
  const notices = bundledPackages(chunks).map(noticeOf);
  for (const { title, text } of [...others, ...notices]) {
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), title]);
  }
  const entries = [...packagesByText].map(([text, titles]) => `${titles.join('\n')}\n\n${text}`);
  return `${['Terrafold bundles the packages below.', ...entries].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

function bundledPackages(chunks) {
  const folders = chunks
    .flatMap(({ modules }) => Object.entries(modules))
    .filter(([, { renderedLength }]) => renderedLength > 0)
    .flatMap(([file]) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(file) ?? []);
  return [...new Set(folders)].sort();
}

function noticeOf(folder) {
  const read = (file) => readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const declared = `Licensed under ${license} by ${author?.name ?? author ?? 'its authors'}. The package holds no licence file.`;
  return {
    title: `${name} ${version}${license ? ` (${license})` : ''}`,
    text: files.map(read).join('\n\n') || declared,
  };
}
