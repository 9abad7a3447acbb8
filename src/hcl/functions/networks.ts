import { onDemand } from '../../support/suspend.ts';
import { defineFunction } from '../eval/function.ts';
import { asNumber, asString, param, type Param } from '../eval/param.ts';
import { spend } from '../eval/steps.ts';
import { numberToText } from '../values/number.ts';
import { quote } from '../values/quote.ts';
import { BOOL, listOf, STRING } from '../values/type.ts';
import { boolValue, stringValue } from '../values/value.ts';
import type { Builtins } from './host.ts';
import { refuse, stringList } from './result.ts';

const ipaddr = onDemand(async () => (await import('ipaddr.js')).default);

interface Network {
  readonly start: bigint;
  readonly prefix: number;
  /** The length of an address: 32 or 128. */
  readonly bits: number;
}

const sizeOf = ({ bits, prefix }: Network): bigint => 1n << BigInt(bits - prefix);

function parseNetwork(text: string): Network {
  const { IPv4, IPv6 } = ipaddr();
  spend(60);
  const [, address = '', length] = /^([\da-f.:]+)\/(\d+)$/i.exec(text) ?? [];
  const bits = IPv4.isValidFourPartDecimal(address) ? 32 : IPv6.isValid(address) ? 128 : undefined;
  const prefix = Number(length);
  if (!bits || prefix > bits)
    refuse(`${quote(text)} is not a network in CIDR notation`, 'Write it like 10.0.0.0/16 or fd00::/56.');
  // ipaddr.js would read ::1.2.3.4 as ::ffff:1.2.3.4.
  const bytes = ipaddr()
    .parse(address.replace(/^::(?=\d+\.)/, '0::0:'))
    .toByteArray();
  const start = bytes.reduce((total, byte) => (total << 8n) | BigInt(byte), 0n);
  return { start: start - (start % sizeOf({ start, prefix, bits })), prefix, bits };
}

function addressText(address: bigint, bits: number): string {
  const bytes = Buffer.from(address.toString(16).padStart(bits / 4, '0'), 'hex');
  return ipaddr()
    .fromByteArray([...bytes])
    .toString();
}

const networkText = (network: Network): string =>
  `${addressText(network.start - (network.start % sizeOf(network)), network.bits)}/${network.prefix}`;

function extend(network: Network, newBits: number): Network {
  const prefix = network.prefix + newBits;
  if (prefix < 0 || prefix > network.bits)
    refuse(`Cannot extend a /${network.prefix} prefix by ${newBits} bits: an address has ${network.bits}`);
  return { ...network, prefix };
}

function host(network: Network, number: bigint): string {
  const size = sizeOf(network);
  if (number >= size || number < -size) refuse(`${networkText(network)} has no host number ${number}`);
  return addressText(network.start + ((number + size) % size), network.bits);
}

function subnet(network: Network, newBits: number, number: bigint): string {
  const inner = extend(network, newBits);
  const offset = number * sizeOf(inner);
  if (offset < 0n || offset >= sizeOf(network))
    refuse(`${newBits} new bits leave no room for subnet number ${number}`);
  return networkText({ ...inner, start: network.start + offset });
}

function consecutiveSubnets(network: Network, extensions: readonly number[]): string[] {
  let free = network.start;
  return extensions.map((newBits) => {
    if (newBits < 1 || newBits > 32)
      refuse(`A subnet must add from 1 to 32 bits, and ${newBits} is not in that range`);
    const inner = extend(network, newBits);
    const size = sizeOf(inner);
    const start = ((free + size - 1n) / size) * size;
    free = start + size;
    if (free > network.start + sizeOf(network))
      refuse(`${networkText(network)} has no room left for a /${inner.prefix} subnet`);
    return networkText({ ...inner, start });
  });
}

/** As OpenTofu reads it: an address is a network of one, `010` is ten, and `::ffff:1.2.3.4` is IPv4. */
function parseRange(text: string): Network {
  const isV6 = text.includes(':');
  const plain = isV6 ? text : text.replace(/\b0+(?=\d)/g, '');
  const range = parseNetwork(plain.includes('/') ? plain : `${plain}/${isV6 ? 128 : 32}`);
  const isMapped = range.prefix >= 96 && range.start >> 32n === 0xffffn;
  return isMapped ? { start: range.start & 0xffffffffn, prefix: range.prefix - 96, bits: 32 } : range;
}

function contains(outerText: string, innerText: string): boolean {
  if (!outerText.includes('/'))
    refuse(`${quote(outerText)} has no prefix length`, 'Write it like 10.0.0.0/16.');
  const [outer, inner] = [parseRange(outerText), parseRange(innerText)];
  if (outer.bits !== inner.bits) refuse('Cannot compare an IPv4 address with an IPv6 address');
  return inner.start >= outer.start && inner.start + sizeOf(inner) <= outer.start + sizeOf(outer);
}

const network: Param<Network> = { ...param.string('prefix'), read: (value) => parseNetwork(asString(value)) };

const bigInteger = (name: string): Param<bigint> => ({
  ...param.number(name),
  read(value) {
    const number = asNumber(value);
    return number.isInteger() ? BigInt(numberToText(number)) : refuse('Expected a whole number');
  },
});

export const NETWORK_FUNCTIONS: Builtins = {
  cidrcontains: () =>
    defineFunction({
      params: [param.string('prefix'), param.string('address or prefix')],
      returns: BOOL,
      run: (outer, inner) => boolValue(contains(outer, inner)),
    }),
  cidrhost: () =>
    defineFunction({
      params: [network, bigInteger('host number')],
      returns: STRING,
      run: (outer, number) => stringValue(host(outer, number)),
    }),
  cidrnetmask: () =>
    defineFunction({
      params: [network],
      returns: STRING,
      run: (outer) => stringValue(addressText((1n << BigInt(outer.bits)) - sizeOf(outer), outer.bits)),
    }),
  cidrsubnet: () =>
    defineFunction({
      params: [network, param.integer('new bits'), bigInteger('subnet number')],
      returns: STRING,
      run: (outer, newBits, number) => stringValue(subnet(outer, newBits, number)),
    }),
  cidrsubnets: () =>
    defineFunction({
      params: [network],
      variadic: param.integer('new bits'),
      returns: listOf(STRING),
      run: (outer, extensions) => stringList(consecutiveSubnets(outer, extensions)),
    }),
};
