import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Diagnostic } from '../diagnostic.ts';
import { errorCode } from '../fs/files.ts';
import { Interrupted } from '../process/processes.ts';
import { redactUrl } from '../secrets/secrets.ts';
import { fixForCode } from '../system-errors.ts';
import { causeOf, isTransient, isUntrusted, StatusError, trustFix } from './faults.ts';
import { type RequestOptions, send } from './send.ts';

/** Streams `url` into a file. A failure leaves no partial file behind. */
export function download(url: string, destinationFile: string, options: RequestOptions = {}): Promise<void> {
  // Otherwise a server may label a .tar.gz as encoded, and its checksum would not match once decoded.
  const headers = { 'accept-encoding': 'identity', ...options.headers };
  return get(url, { ...options, headers }, async (response) => {
    try {
      await mkdir(path.dirname(destinationFile), { recursive: true });
      await pipeline(response.body ?? [], createWriteStream(destinationFile));
    } catch (error) {
      await rm(destinationFile, { force: true }).catch(() => {});
      throw error;
    }
  });
}

/** Reads a short answer whole. The result's `url` is where redirects ended. */
export function downloadText(
  url: string,
  options: RequestOptions = {},
): Promise<{ text: string; headers: Headers; url: string }> {
  return get(url, options, async (response) => ({
    text: await response.text(),
    headers: response.headers,
    url: response.url,
  }));
}

async function get<T>(
  url: string,
  options: RequestOptions,
  read: (response: Response) => Promise<T>,
): Promise<T> {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  if (target?.protocol !== 'http:' && target?.protocol !== 'https:') {
    throw cannotDownload(url, 'This is not a valid HTTP or HTTPS address.');
  }
  if (Object.values(options.headers ?? {}).some((value) => /[^\t\x20-\x7e]/.test(value.trim()))) {
    // fetch would refuse it too, but would quote the value.
    throw cannotDownload(url, 'A token or other header holds a line break or a character outside ASCII.');
  }
  let otherFix = 'Check the address, your network connection and your proxy settings.';
  return send(target, options, (response) => {
    otherFix = 'The transfer did not finish. Try again.';
    return read(response);
  }).catch((error: unknown) => {
    if (options.signal?.reason instanceof Interrupted) throw options.signal.reason;
    throw cannotDownload(url, causeOf(error), fixFor(error) ?? otherFix);
  });
}

function fixFor(error: unknown): string | undefined {
  if (isUntrusted(error)) return trustFix();
  if (!(error instanceof StatusError)) return fixForCode(errorCode(error));
  if (error.status === 401 || error.status === 403) return 'Check your credentials for this server.';
  return isTransient(error) ? 'Try again later.' : 'Check the address.';
}

function cannotDownload(url: string, detail: string, fix?: string): Diagnostic {
  return new Diagnostic({ summary: `Cannot download ${redactUrl(url)}`, detail, fix });
}
