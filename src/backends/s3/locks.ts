import { awsCode, UNINTERRUPTIBLE, unless } from '../../cloud/aws/client.ts';
import type { Lock } from '../common/locks.ts';
import type { S3Connection } from './connection.ts';
import type { S3Object } from './settings.ts';

export type RequestOptions = Partial<typeof UNINTERRUPTIBLE>;

export function lockFile(
  { s3 }: S3Connection,
  { Bucket, Key: stateKey }: S3Object,
  create: (key: string, info: string) => Promise<object>,
  reading: RequestOptions,
): Lock {
  const file = { Bucket, Key: `${stateKey}.tflock` };
  const read = async (): Promise<{ holder?: string; tag?: string }> => {
    const found = await unless(s3.getObject(file, reading), 'NoSuchKey');
    return { holder: await found?.Body?.transformToString(), tag: found?.ETag };
  };
  return {
    shown: `the object s3://${Bucket}/${file.Key}`,
    wasNeverTaken,
    async take(info) {
      const created = await unless(
        create(file.Key, info),
        'PreconditionFailed',
        'ConditionalRequestConflict',
      );
      return created !== undefined;
    },
    holder: async () => (await read()).holder,
    async release(info) {
      const { holder, tag } = await read();
      if (holder !== info) return;
      // Without the condition, a retry could delete the lock that the next run has taken.
      const deleting = s3.deleteObject({ ...file, IfMatch: tag }, UNINTERRUPTIBLE).catch((error: unknown) => {
        if (awsCode(error) === 'NotImplemented') return s3.deleteObject(file, UNINTERRUPTIBLE);
        throw error;
      });
      await unless(deleting, 'PreconditionFailed', 'NoSuchKey');
    },
  };
}

export function lockItem(aws: S3Connection, TableName: string, path: string, reading: RequestOptions): Lock {
  const Key = { LockID: { S: path } };
  return {
    shown: `the item ${path} in the DynamoDB table ${TableName}`,
    wasNeverTaken,
    async take(info) {
      const client = await aws.dynamoDb();
      const Item = { ...Key, Info: { S: info } };
      const request = { TableName, Item, ConditionExpression: 'attribute_not_exists(LockID)' };
      return (
        (await unless(client.putItem(request, UNINTERRUPTIBLE), 'ConditionalCheckFailedException')) !==
        undefined
      );
    },
    async holder() {
      const client = await aws.dynamoDb();
      return (await client.getItem({ TableName, Key, ConsistentRead: true }, reading)).Item?.Info?.S;
    },
    async release(info) {
      const ours = {
        ConditionExpression: 'Info = :info',
        ExpressionAttributeValues: { ':info': { S: info } },
      };
      const deleting = (await aws.dynamoDb()).deleteItem({ TableName, Key, ...ours }, UNINTERRUPTIBLE);
      await unless(deleting, 'ConditionalCheckFailedException');
    },
  };
}

/** Whether there were no keys to send the request with, or its only attempt was refused. */
function wasNeverTaken(error: unknown): boolean {
  const { $metadata } = error as { $metadata?: { attempts?: number; httpStatusCode?: number } };
  const { attempts = 1, httpStatusCode = 500 } = $metadata ?? {};
  return awsCode(error) === 'CredentialsProviderError' || (attempts === 1 && httpStatusCode < 500);
}
