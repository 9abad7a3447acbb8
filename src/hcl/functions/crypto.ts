import { Diagnostic } from '../../support/diagnostic.ts';
import { untilStopped } from '../../support/stoppable.ts';
import { effect, onDemand, Pending } from '../../support/suspend.ts';
import { defineFunction } from '../eval/function.ts';
import { param } from '../eval/param.ts';
import { spend } from '../eval/steps.ts';
import { quote } from '../values/quote.ts';
import { STRING } from '../values/type.ts';
import { stringValue } from '../values/value.ts';
import { fromBase64, toText } from './bytes.ts';
import { readFileBytes } from './files.ts';
import type { Builtins } from './host.ts';
import { refuse, textFunction } from './result.ts';

const crypto = onDemand(() => import('node:crypto'));
const uuid = onDemand(() => import('uuid'));
const bcrypt = onDemand(() => import('bcryptjs'));
const rsa = onDemand(() => import('./rsa.ts'));

const NAMESPACES = new Map(
  Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 }).map(([name, digit]) => [
    name,
    `6ba7b81${digit}-9dad-11d1-80b4-00c04fd430c8`,
  ]),
);

/** A hash of text, and the same hash of a file. */
function hashes(algorithm: string, encoding: 'hex' | 'base64'): Builtins {
  const name = encoding === 'hex' ? algorithm : `base64${algorithm}`;
  const digest = (data: string | Buffer): string => {
    spend(20 + data.length / 64);
    return crypto().createHash(algorithm).update(data).digest(encoding);
  };
  return {
    [name]: () => textFunction(['text'], digest),
    [`file${name}`]: (host) => textFunction(['path'], (file) => digest(readFileBytes(host, file))),
  };
}

function nameBasedUuid(namespace: string, name: string): string {
  spend(50);
  const hex = (NAMESPACES.get(namespace) ?? namespace).replace(/^urn:uuid:|^\{|\}$|-/gi, '');
  if (!/^[\da-f]{32}$/i.test(hex))
    refuse(`${quote(namespace)} is not a namespace`, 'Use dns, url, oid, x500 or a UUID.');
  return uuid().v5(Buffer.from(name), Buffer.from(hex, 'hex'));
}

/** Takes seconds, and each one more doubles that. */
const MAX_BCRYPT_COST = 15;

function hashPassword(password: string, cost = 10): string {
  if (cost > 31) refuse('The cost may be at most 31');
  if (Buffer.byteLength(password) > 72) refuse('bcrypt takes at most 72 bytes');
  if (cost > MAX_BCRYPT_COST) {
    throw new Diagnostic({
      summary: `A cost of ${cost} is too much work for one evaluation`,
      fix: `Use at most ${MAX_BCRYPT_COST}, or hash the password outside the config.`,
      unsupported: 'limit',
    });
  }
  const { hash } = bcrypt();
  const hashed = effect(() => new Pending(untilStopped(hash(password, cost < 4 ? 10 : cost)))).get();
  // The two versions hash alike at this length, and Terragrunt writes the older name.
  return hashed.replace('$2b$', () => '$2a$');
}

export const CRYPTO_FUNCTIONS: Builtins = {
  ...hashes('md5', 'hex'),
  ...hashes('sha1', 'hex'),
  ...hashes('sha256', 'hex'),
  ...hashes('sha512', 'hex'),
  ...hashes('sha256', 'base64'),
  ...hashes('sha512', 'base64'),
  uuid: () =>
    defineFunction({
      params: [],
      returns: STRING,
      impure: true,
      run: () => stringValue(crypto().randomUUID()),
    }),
  uuidv5: () => textFunction(['namespace', 'name'], nameBasedUuid),
  bcrypt: () =>
    defineFunction({
      params: [param.string('text'), param.optional(param.integer('cost'))],
      returns: STRING,
      run: (password, cost) => stringValue(hashPassword(password, cost)),
    }),
  rsadecrypt: () =>
    textFunction(['ciphertext', 'private key'], (ciphertext, key) =>
      toText(rsa().decrypt(fromBase64(ciphertext), key)),
    ),
};
