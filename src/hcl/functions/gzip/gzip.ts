/**
 * zlib and Go both write valid gzip, but different bytes. The result of base64gzip() often becomes user
 * data, where any change replaces a machine, so this encoder makes the same choices as Go's default level.
 */
import { gzipSync } from 'node:zlib';
import { paced, spend } from '../../eval/steps.ts';
import { BitWriter } from './bit-writer.ts';
import { writeBlock, writeStored } from './block.ts';
import { findBlocks } from './matches.ts';

/** No name, no time, and an unknown operating system. */
const HEADER = Buffer.from('1f8b08000000000000ff', 'hex');

export function gzip(data: Buffer): Buffer {
  const bits = new BitWriter();
  spend(2000 + data.length / 16);
  let written = 0;
  paced(
    () => written / data.length,
    () => {
      for (const block of findBlocks(data)) {
        writeBlock(bits, block);
        written = block.end;
      }
    },
  );
  // Terragrunt flushes the stream and then closes it, and each adds an empty block.
  writeStored(bits, Buffer.alloc(0), false);
  writeStored(bits, Buffer.alloc(0), true);
  const checksumAndSize = gzipSync(data, { level: 0 }).subarray(-8);
  return Buffer.concat([HEADER, Buffer.from(bits.bytes), checksumAndSize]);
}
