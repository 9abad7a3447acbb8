import type { ObjectCannedACL } from '@aws-sdk/client-s3';
import { awsCode, awsFailure, UNINTERRUPTIBLE, unless } from '../../cloud/aws/client.ts';
import type { Entries } from '../../hcl/values/value.ts';
import { Diagnostic, orElse } from '../../support/diagnostic.ts';
import type { HeldLock, StateStore } from '../common/backend-type.ts';
import { bootstrapFix, keepsNoVersions } from '../common/buckets.ts';
import { freeIfAbandoned, heldAmong, holding, type Lock } from '../common/locks.ts';
import { isOn, textIn, without } from '../common/settings.ts';
import type { S3Connection } from './connection.ts';
import { lockFile, lockItem, type RequestOptions } from './locks.ts';
import { ACCESS_FIX, type S3Object } from './settings.ts';

const md5 = (text: string): string => process.getBuiltinModule('node:crypto').hash('md5', text);

/** A state in S3, with the checksum and the locks that engines keep beside it. */
export class S3Store implements StateStore {
  readonly shown: string;
  readonly #table: string | undefined;
  readonly #path: string;
  #tagRead: string | undefined;
  /** Uninterruptible under the lock, where a stop must not leave a lock, or half a move. */
  #requestOptions: RequestOptions = {};

  constructor(
    private readonly aws: S3Connection,
    private readonly settings: Entries,
    private readonly object: S3Object,
  ) {
    this.#path = `${object.Bucket}/${object.Key}`;
    this.shown = `s3://${this.#path}`;
    this.#table = textIn(settings, 'dynamodb_table');
  }

  readonly read = async (): Promise<string | undefined> => {
    const [text, recorded] = await Promise.all([
      this.readUnchecked(),
      this.#asking('read the checksum of', () => this.#item(`${this.#path}-md5`, 'Digest')),
    ]);
    if (!recorded || (text !== undefined && recorded === md5(text))) return text;
    throw new Diagnostic({
      summary: `The state ${this.shown} does not match its checksum in the table ${this.#table}`,
      fix: 'If a run is writing it, try again. Otherwise restore the right version of the object.',
    });
  };

  readUnchecked(): Promise<string | undefined> {
    return this.#asking('read', async () => {
      const found = await unless(this.aws.s3.getObject(this.object, this.#requestOptions), 'NoSuchKey');
      this.#tagRead = found?.ETag;
      return (await found?.Body?.transformToString()) || undefined;
    });
  }

  write(text: string): Promise<void> {
    return this.#asking('write', async () => {
      const unchanged = this.#tagRead ? { IfMatch: this.#tagRead } : { IfNoneMatch: '*' };
      // Engines read a state that has no checksum, but not one that a kill has left with the checksum of the last.
      await this.#deleteItem(`${this.#path}-md5`);
      await this.#put(this.object.Key, text, unchanged).catch(async (error: unknown) => {
        // A request may be carried out and still fail, and then its retry meets our own copy.
        if ((await orElse(undefined, this.readUnchecked())) !== text) throw error;
      });
      if (!this.#table) return;
      const Item = { LockID: { S: `${this.#path}-md5` }, Digest: { S: md5(text) } };
      await (await this.aws.dynamoDb()).putItem({ TableName: this.#table, Item }, this.#requestOptions);
    });
  }

  beside(ending: string): StateStore {
    const object = { ...this.object, Key: this.object.Key + ending };
    return new S3Store(this.aws, without(this.settings, ['dynamodb_table']), object);
  }

  retire(): Promise<string> {
    return this.#asking('delete', async () => {
      // In this order, an interruption leaves a state that engines can still read.
      await this.#deleteItem(`${this.#path}-md5`);
      const { DeleteMarker } = await this.aws.s3.deleteObject(this.object, this.#requestOptions);
      return `${this.shown} is deleted${DeleteMarker ? ', and the bucket keeps its earlier versions' : ''}.`;
    });
  }

  /** Needs no key to the object, and also takes a checksum that has outlived its state, which stops every engine. */
  delete(): Promise<string> {
    return this.locked(async () => {
      const missing = await orElse(
        false,
        this.readUnchecked().then((text) => text === undefined),
      );
      const outcome = await this.retire();
      return missing ? `There was no state at ${this.shown}.` : outcome;
    });
  }

  /** Deleting from a bucket without versions cannot be undone. */
  async requireVersions(): Promise<void> {
    const { Bucket } = this.object;
    const { Status } = await this.#asking('check the bucket of', () =>
      this.aws.s3.getBucketVersioning({ Bucket }),
    );
    if (Status !== 'Enabled') throw keepsNoVersions(Bucket, this.shown);
  }

  async heldLocks(): Promise<HeldLock[] | undefined> {
    const locks = this.#locks();
    return locks.length > 0 ? this.#asking('read the lock of', () => heldAmong(locks)) : undefined;
  }

  freeAbandonedLocks(): Promise<void> {
    return this.#asking('unlock', async () => {
      for (const lock of this.#locks()) await freeIfAbandoned(lock, await lock.holder());
    });
  }

  #locks(): Lock[] {
    const locks: Lock[] = [];
    const put = (Key: string, info: string): Promise<object> => this.#put(Key, info, { IfNoneMatch: '*' });
    if (isOn(this.settings, 'use_lockfile'))
      locks.push(lockFile(this.aws, this.object, put, this.#requestOptions));
    if (this.#table) locks.push(lockItem(this.aws, this.#table, this.#path, this.#requestOptions));
    return locks;
  }

  forceUnlock({ info }: HeldLock): Promise<void> {
    return this.#asking('unlock', async () => {
      for (const lock of this.#locks()) await lock.release(info);
    });
  }

  async locked<T>(action: () => Promise<T>): Promise<T> {
    this.aws.stopped.throwIfAborted();
    this.#requestOptions = UNINTERRUPTIBLE;
    try {
      return await holding(this.#locks(), this.shown, (take) => this.#asking('lock', take), action);
    } finally {
      this.#requestOptions = {};
    }
  }

  #put(Key: string, Body: string, condition: { IfMatch?: string; IfNoneMatch?: string }): Promise<object> {
    const encrypts = isOn(this.settings, 'encrypt');
    const kmsKey = encrypts ? textIn(this.settings, 'kms_key_id') : undefined;
    return this.aws.s3.putObject(
      {
        Bucket: this.object.Bucket,
        Key,
        Body,
        ...condition,
        ContentType: 'application/json',
        ACL: textIn(this.settings, 'acl') as ObjectCannedACL | undefined,
        ServerSideEncryption: kmsKey ? 'aws:kms' : encrypts ? 'AES256' : undefined,
        SSEKMSKeyId: kmsKey,
      },
      this.#requestOptions,
    );
  }

  async #item(id: string, field: string): Promise<string | undefined> {
    if (!this.#table) return undefined;
    const query = { TableName: this.#table, Key: { LockID: { S: id } }, ConsistentRead: true };
    return (await (await this.aws.dynamoDb()).getItem(query, this.#requestOptions)).Item?.[field]?.S;
  }

  async #deleteItem(id: string): Promise<void> {
    if (!this.#table) return;
    const query = { TableName: this.#table, Key: { LockID: { S: id } } };
    await (await this.aws.dynamoDb()).deleteItem(query, this.#requestOptions);
  }

  #asking<T>(verb: string, ask: () => Promise<T>): Promise<T> {
    return ask().catch((error: unknown) => {
      const missing = ['NoSuchBucket', 'ResourceNotFoundException'].includes(awsCode(error));
      throw awsFailure(
        `Cannot ${verb} the state ${this.shown}`,
        error,
        missing ? bootstrapFix() : ACCESS_FIX,
      );
    });
  }
}
