import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Environment } from '../environment.ts';
import { ignoreFsErrors, isFile } from '../fs/files.ts';

/** Where Debian, Red Hat, SUSE, and Alpine and the BSDs keep the authorities that the system trusts. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

const SYSTEM_FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node.js's own authorities and those that Go reads, which Node.js 20 does not. In PEM. */
export function trustedCertificates(env: Environment): string[] {
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(path.delimiter) : SYSTEM_FOLDERS;
  const inFolders = folders.flatMap((dir) =>
    (ignoreFsErrors(() => readdirSync(dir)) ?? []).map((name) => path.join(dir, name)),
  );
  const files = [env.SSL_CERT_FILE || SYSTEM_BUNDLES.find(isFile), env.NODE_EXTRA_CA_CERTS, ...inFolders];
  const texts = files.map((file) => (file && ignoreFsErrors(() => readFileSync(file, 'utf8'))) ?? '');
  // One by one: most come several times, and Node.js stops reading a bundle at a damaged one.
  return [...new Set([...rootCertificates, ...texts].flatMap((text) => text.match(CERTIFICATE) ?? []))];
}
