import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { Diagnostic, messageOf } from '../support/diagnostic.ts';
import { writeWhole } from '../support/fs/record.ts';
import { systemProblem } from '../support/system-errors.ts';

/** Writes a file that the user has asked for. */
export async function save(file: string, text: string): Promise<void> {
  try {
    await mkdir(path.dirname(file), { recursive: true });
    writeWhole(file, text);
  } catch (error) {
    const cause = systemProblem(error);
    throw new Diagnostic({
      summary: `Cannot write ${file}`,
      detail: cause?.summary ?? messageOf(error),
      fix: cause?.fix ?? 'Name a regular file in a folder that you can write to.',
    });
  }
}
