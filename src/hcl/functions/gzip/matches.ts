import { spend } from '../../eval/steps.ts';

export interface Match {
  readonly length: number;
  readonly distance: number;
}

export interface Block {
  /** A number is a literal byte. */
  readonly tokens: readonly (number | Match)[];
  /** The place in the data after the last token. */
  readonly end: number;
  /** The bytes that the tokens stand for, while the encoder could still store them as they are. */
  readonly source?: Buffer;
}

const WINDOW = 32768;
const [SHORTEST, LONGEST] = [4, 258];
/** A shortest match is not worth a distance above this. */
const FAR = 4096;
const MAX_CANDIDATES = 128;
/** The search for a match at one place ends at this length. */
const LONG_ENOUGH = 128;
/** From this length, a match is taken without looking for a better one at the next byte. */
const TAKE_AT_ONCE = 16;
const BLOCK_TOKENS = 16384;

/** LZ77 with lazy matching, cut into blocks. */
export function* findBlocks(data: Buffer): Generator<Block> {
  const earlier = linkSimilarPlaces(data);
  let tokens: (number | Match)[] = [];
  let blockStart = 0;
  // Go holds two windows of input, and drops the older when it nears their end.
  let dropped = 0;

  const search = (position: number): Match | undefined => {
    if (position - dropped > 2 * WINDOW - LONGEST - SHORTEST && data.length > dropped + 2 * WINDOW)
      dropped += WINDOW;
    return longestMatch(data, earlier, position, Math.max(position - WINDOW, dropped));
  };

  let match = search(0);
  for (let position = 0; position < data.length;) {
    const worthLooking = !match || (match.length < TAKE_AT_ONCE && data.length - position - 1 > match.length);
    const next = worthLooking ? search(position + 1) : undefined;
    const taken = match && match.length >= (next?.length ?? 0) ? match : undefined;
    tokens.push(taken ?? data.readUInt8(position));
    position += taken?.length ?? 1;
    if (tokens.length === BLOCK_TOKENS || position === data.length) {
      yield {
        tokens,
        end: position,
        source: blockStart >= dropped ? data.subarray(blockStart, position) : undefined,
      };
      [tokens, blockStart] = [[], position];
    }
    match = taken ? search(position) : next;
  }
}

/** For each place, the one before it whose next four bytes have the same hash, or -1. */
function linkSimilarPlaces(data: Buffer): Int32Array {
  const latest = new Int32Array(2 ** 17).fill(-1);
  const earlier = new Int32Array(data.length).fill(-1);
  for (let position = 0; position + SHORTEST <= data.length; position++) {
    const hash = Math.imul(data.readInt32BE(position), 0x1e35a7bd) >>> 15;
    earlier[position] = latest[hash] ?? -1;
    latest[hash] = position;
  }
  return earlier;
}

function longestMatch(
  data: Buffer,
  earlier: Int32Array,
  position: number,
  oldest: number,
): Match | undefined {
  const limit = Math.min(LONGEST, data.length - position);
  let best: Match | undefined;
  let candidate = earlier[position] ?? -1;
  let tries = 0;
  for (; tries < MAX_CANDIDATES && candidate >= oldest; tries++) {
    let length = 0;
    while (length < limit && data[candidate + length] === data[position + length]) length++;
    const distance = position - candidate;
    if (length > (best?.length ?? SHORTEST - 1) && (length > SHORTEST || distance <= FAR)) {
      best = { length, distance };
      if (length >= Math.min(LONG_ENOUGH, limit)) break;
    }
    candidate = earlier[candidate] ?? -1;
  }
  spend(1.5 + tries / 8);
  return best;
}
