import { hash } from "node:crypto";
import { type CompletedPart, PutObjectCommand, UploadPartCommand } from "@aws-sdk/client-s3";
import type { Content, Transfer } from "../../../ports/file-store.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import { type Location, showLocation } from "../../../values/location.ts";
import { cannot, unlessRaced } from "./errors.ts";
import { Multipart } from "./multipart.ts";
import { address, MAX_PARTS, type S3, type Written } from "./object.ts";

/** Sends `content` in one request if it fits one part, and otherwise part by part. Null if the name was taken. */
export async function upload(s3: S3, to: Location, content: Content, transfer: Transfer): Promise<Written | null> {
  const partSize = Math.max(s3.sizes.uploadPart, Math.ceil((content.size ?? 0) / MAX_PARTS));
  const parts: CompletedPart[] = [];
  let size = 0;
  let multipart: Multipart | undefined;
  try {
    for await (const { body, isLast } of inParts(content, partSize)) {
      size += body.length;
      const payload = { Body: body, ContentMD5: hash("md5", body, "base64") };
      if (isLast && !multipart) {
        const IfNoneMatch = transfer.overwrite ? undefined : "*";
        const put = new PutObjectCommand({ ...address(to), ...payload, ContentType: content.mediaType, IfNoneMatch });
        const answer = await s3.client.send(put).catch(unlessRaced).catch(cannot("write", to));
        return answer && { etag: answer.ETag, size };
      }
      if (parts.length === MAX_PARTS) {
        const limit = `${Math.floor((partSize * MAX_PARTS) / 1e9)} GB`;
        throw new Failure("invalid", `${showLocation(to)} would be over ${limit}, the limit when no length is known`);
      }
      multipart ??= await Multipart.begin(s3, to, transfer, { ContentType: content.mediaType });
      const PartNumber = parts.length + 1;
      const part = new UploadPartCommand({ ...multipart.address, ...payload, PartNumber });
      parts.push({ PartNumber, ETag: (await s3.client.send(part).catch(cannot("write", to))).ETag });
    }
    return (await multipart?.complete(parts, size)) ?? null;
  } catch (error) {
    // If this fails too, the next attempt discards it.
    await orFailure(async () => multipart?.abort());
    throw error;
  }
}

/** Fills one buffer again and again, so a part is valid only until the next is asked for. There is always a last. */
async function* inParts({ bytes, size }: Content, partSize: number): AsyncGenerator<{ body: Buffer; isLast: boolean }> {
  const buffer = Buffer.allocUnsafe(Math.min(partSize, size ?? partSize));
  let filled = 0;
  for await (const chunk of bytes) {
    for (let taken = 0; taken < chunk.length; ) {
      if (filled === partSize) {
        yield { body: buffer, isLast: false };
        filled = 0;
      }
      const piece = chunk.subarray(taken, taken + partSize - filled);
      buffer.set(piece, filled);
      filled += piece.length;
      taken += piece.length;
    }
  }
  yield { body: buffer.subarray(0, filled), isLast: true };
}
