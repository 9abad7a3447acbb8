import { constants, createPrivateKey, privateDecrypt, type KeyObject } from 'node:crypto';
import { spend } from '../eval/steps.ts';
import { refuse } from './result.ts';

/** RSA with PKCS #1 v1.5 padding. */
export function decrypt(ciphertext: Buffer, pem: string): Buffer {
  spend(10_000);
  const key = readKey(pem);
  const mismatch = (): never => refuse('The ciphertext was not encrypted for this key');
  let block: Buffer;
  try {
    // Node no longer removes this padding itself.
    block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch {
    return mismatch();
  }
  const paddingEnd = block.indexOf(0, 2);
  return block.readUInt16BE() === 2 && paddingEnd >= 10 ? block.subarray(paddingEnd + 1) : mismatch();
}

function readKey(pem: string): KeyObject {
  const openSsh = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)/.exec(pem)?.[1];
  try {
    return openSsh ? readOpenSshKey(Buffer.from(openSsh, 'base64')) : createPrivateKey(pem);
  } catch {
    return refuse(
      'Cannot read the private key',
      'Give an RSA key in PEM or OpenSSH form, with no passphrase.',
    );
  }
}

/** What ssh-keygen writes by default, and Node cannot read. */
function readOpenSshKey(data: Buffer): KeyObject {
  let offset = 'openssh-key-v1\0'.length;
  const field = (): Buffer => {
    const start = offset + 4;
    offset = start + data.readUInt32BE(offset);
    return data.subarray(start, offset);
  };
  const [cipher] = [field(), field(), field()];
  offset += 4; // The number of keys.
  field(); // The public key.
  offset += 12; // The length of the private part, and its two check numbers.
  if (cipher.toString() !== 'none' || field().toString() !== 'ssh-rsa')
    throw new Error('Not a plain RSA key');

  const integer = (): bigint => BigInt(`0x${field().toString('hex')}`);
  const [n, e, d, qi, p, q] = [integer(), integer(), integer(), integer(), integer(), integer()];
  const parts = Object.entries({ n, e, d, qi, p, q, dp: d % (p - 1n), dq: d % (q - 1n) }).map(
    ([name, value]) => {
      const hex = value.toString(16);
      return [name, Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex').toString('base64url')] as const;
    },
  );
  return createPrivateKey({ format: 'jwk', key: { kty: 'RSA', ...Object.fromEntries(parts) } });
}
