import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { writeWhole } from '../support/fs/record.ts';
import { systemFailure } from '../support/system-errors.ts';

/** Writes a file that the user has asked for. */
export async function save(file: string, text: string): Promise<void> {
  try {
    await mkdir(path.dirname(file), { recursive: true });
    writeWhole(file, text);
  } catch (error) {
    throw systemFailure(
      `Cannot write ${file}`,
      error,
      'Name a regular file in a folder that you can write to.',
    );
  }
}
