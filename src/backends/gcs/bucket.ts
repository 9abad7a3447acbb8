import {
  type GoogleAnswer,
  type GoogleClient,
  googleClient,
  type GoogleRequest,
  unlessStatus,
} from '../../cloud/google/client.ts';
import type { Entries } from '../../hcl/values/value.ts';
import type { Requester } from '../common/backend-type.ts';
import { textIn } from '../common/settings.ts';
import { credentialSourceOf, impersonationOf, originOf } from './settings.ts';

/** The generation that a precondition names to ask that there be no object. */
export const ABSENT = '0';

export interface BucketResource {
  readonly versioning?: { readonly enabled?: boolean };
  readonly location?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly iamConfiguration?: { readonly uniformBucketLevelAccess: { readonly enabled: boolean } };
}

interface ListedObject {
  readonly name: string;
  readonly generation: string;
}

interface Listing {
  readonly items?: readonly ListedObject[];
  readonly nextPageToken?: string;
}

export async function connectGcs(settings: Entries, { loader, env }: Requester): Promise<Bucket> {
  const origin = originOf(settings, env);
  if (!origin) throw new Error('An endpoint that is an obstacle has been let through');
  const client = await googleClient(
    credentialSourceOf(settings, env),
    impersonationOf(settings, env),
    env,
    loader.caches,
  );
  return new Bucket(textIn(settings, 'bucket') ?? '', origin, client, loader.options.processes.stopped);
}

/** One bucket, through Cloud Storage's JSON API. Each change to an object has a precondition, so it is safe to repeat. */
export class Bucket {
  readonly #path: string;

  constructor(
    readonly name: string,
    readonly origin: string,
    private readonly client: GoogleClient,
    readonly stopped: AbortSignal | undefined,
  ) {
    this.#path = `/storage/v1/b/${encodeURIComponent(name)}`;
  }

  /** The same bucket, with requests that a stop does not end. */
  uninterruptible(): Bucket {
    return new Bucket(this.name, this.origin, this.client, undefined);
  }

  describe(): Promise<BucketResource> {
    return this.#json({ path: this.#path });
  }

  create(project: string, resource: BucketResource): Promise<BucketResource> {
    const body = JSON.stringify({ name: this.name, ...resource });
    return this.#json({ method: 'POST', path: '/storage/v1/b', query: { project }, body });
  }

  update(resource: BucketResource): Promise<BucketResource> {
    return this.#json({ method: 'PATCH', path: this.#path, body: JSON.stringify(resource) });
  }

  /** With the delimiter `/`, leaves out the objects in folders below the prefix. */
  async list(prefix: string, delimiter?: string): Promise<string[]> {
    return (await this.#objects(prefix, delimiter)).map(({ name }) => name);
  }

  /** Needs no key to the object. Unlike a request for the object itself, it fails if there is no bucket. */
  async generationOf(name: string): Promise<string> {
    const items = await this.#objects(name);
    return items.find((item) => item.name === name)?.generation ?? ABSENT;
  }

  async read(name: string): Promise<{ text?: string; generation: string }> {
    const download = (): Promise<GoogleAnswer> =>
      this.#send({ path: this.#pathOf(name), query: { alt: 'media' } });
    const found = await unlessStatus(download(), 404);
    // A missing bucket gives 404 too, and must not pass for a missing state.
    if (!found && (await this.generationOf(name)) === ABSENT) return { generation: ABSENT };
    const { text, headers } = found ?? (await download());
    const generation = headers['x-goog-generation'];
    if (typeof generation !== 'string')
      throw new Error('The answer does not name the generation of the object.');
    return { text, generation };
  }

  /** Resolves to the new generation. */
  async write(name: string, body: string, ifGenerationMatch: string): Promise<string> {
    const query = { uploadType: 'media', name, ifGenerationMatch };
    const path = `/upload${this.#path}/o`;
    return (await this.#json<{ generation: string }>({ method: 'POST', path, query, body })).generation;
  }

  /** An object that is gone already is no failure. */
  async delete(name: string, ifGenerationMatch: string): Promise<void> {
    const query = { ifGenerationMatch };
    await unlessStatus(this.#send({ method: 'DELETE', path: this.#pathOf(name), query }), 404);
  }

  #pathOf(name: string): string {
    return `${this.#path}/o/${encodeURIComponent(name)}`;
  }

  /** Any page may be empty, and still not be the last. */
  async #objects(prefix: string, delimiter?: string): Promise<ListedObject[]> {
    const fields = 'items(name,generation),nextPageToken';
    const objects: ListedObject[] = [];
    let pageToken: string | undefined;
    do {
      const query = { prefix, delimiter, pageToken, fields };
      const page: Listing = await this.#json({ path: `${this.#path}/o`, query });
      objects.push(...(page.items ?? []));
      pageToken = page.nextPageToken;
    } while (pageToken);
    return objects;
  }

  async #json<T>(request: Omit<GoogleRequest, 'origin'>): Promise<T> {
    return JSON.parse((await this.#send(request)).text) as T;
  }

  #send(request: Omit<GoogleRequest, 'origin'>): Promise<GoogleAnswer> {
    return this.client({ ...request, origin: this.origin, signal: this.stopped });
  }
}
