import {
  DeleteObjectsCommand,
  GetObjectCommand,
  NoSuchKey,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from "@aws-sdk/client-s3";
import type { Blobs } from "../../ports/blobs.ts";
import { inBatches } from "./batches.ts";
import { clientConfig } from "./client-config.ts";

export class S3Blobs implements Blobs {
  private readonly client = new S3Client(clientConfig(20_000));

  constructor(private readonly bucket: string) {}

  async put(name: string, text: string): Promise<void> {
    await this.client.send(new PutObjectCommand({ Bucket: this.bucket, Key: name, Body: Buffer.from(text) }));
  }

  async get(name: string): Promise<string | null> {
    try {
      const { Body } = await this.client.send(new GetObjectCommand({ Bucket: this.bucket, Key: name }));
      return (await Body?.transformToString()) ?? "";
    } catch (error) {
      if (error instanceof NoSuchKey) return null;
      throw error;
    }
  }

  async deleteAll(prefix: string): Promise<void> {
    for await (const page of paginateListObjectsV2({ client: this.client }, { Bucket: this.bucket, Prefix: prefix })) {
      await inBatches(page.Contents ?? [], 1000, async (batch: { Key?: string }[]) => {
        const Objects = batch.map(({ Key }) => ({ Key }));
        const { Errors = [] } = await this.client.send(
          new DeleteObjectsCommand({ Bucket: this.bucket, Delete: { Objects, Quiet: true } }),
        );
        const denied = Errors.find((error) => error.Code === "AccessDenied");
        if (denied) throw new Error(`S3 refused to delete ${denied.Key}: ${denied.Message}`);
        return Errors;
      });
    }
  }
}
