import { createHash } from 'node:crypto';
import { createMessage, generateKey, sign } from 'openpgp';
import { packedProvider } from '../../scripts/packed-provider.js';
import { NO_PUBLIC_REGISTRY } from './environment.ts';
import { serve } from './http-server.ts';
import { programPath } from './programs.ts';

/**
 * A registry on loopback with the `null` provider as `registry.test/acme/null`, in each of these versions. As at a real
 * one, its signed checksums cover another platform too. `settings` is what an engine's CLI configuration needs.
 */
export async function serveProviders(versions: string[]) {
  const { file, archive } = packedProvider(programPath('providers'), 'null');
  const [os, arch] = /_([a-z]+)_(\w+)\.zip$/.exec(file).slice(1);
  const keys = await generateKey({ type: 'rsa', rsaBits: 2048, userIDs: { name: 'Test' }, format: 'object' });
  const routes = {
    '/acme/null/versions': JSON.stringify({
      versions: versions.map((version) => ({ version, protocols: ['5.0'], platforms: [{ os, arch }] })),
    }),
  };
  for (const version of versions) {
    const filename = `null_${version}.zip`;
    const shasum = createHash('sha256').update(archive).digest('hex');
    const sums = Buffer.from(
      `${shasum}  ${filename}\n${createHash('sha256').update(version).digest('hex')}  other.zip\n`,
    );
    const message = await createMessage({ binary: sums });
    Object.assign(routes, {
      [`/${filename}`]: archive,
      [`/${version}.sums`]: sums,
      [`/${version}.sig`]: await sign({
        message,
        signingKeys: keys.privateKey,
        detached: true,
        format: 'binary',
      }),
      [`/acme/null/${version}/download/${os}/${arch}`]: JSON.stringify({
        ...{ protocols: ['5.0'], os, arch, filename, shasum },
        download_url: `/${filename}`,
        shasums_url: `/${version}.sums`,
        shasums_signature_url: `/${version}.sig`,
        signing_keys: { gpg_public_keys: [{ ascii_armor: keys.publicKey.armor() }] },
      }),
    });
  }
  const { url, requests } = await serve(routes);
  return {
    settings: `host "registry.test" {\nservices = { "providers.v1" = "${url}/" }\n}\n${NO_PUBLIC_REGISTRY}`,
    /** The archives that were fetched since the last call, sorted. */
    downloads: () =>
      requests
        .splice(0)
        // Some releases of Terraform ask with HEAD first.
        .filter(({ method }) => method === 'GET')
        .flatMap((request) => /^\/null_(.*)\.zip/.exec(request.url)?.[1] ?? [])
        .sort(),
  };
}
