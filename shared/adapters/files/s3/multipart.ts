import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  type CreateMultipartUploadRequest,
} from "@aws-sdk/client-s3";
import type { Transfer } from "../../../ports/file-store.ts";
import { digest } from "../../../values/digest.ts";
import { type Location, toUrl } from "../../../values/location.ts";
import { cannot, statusOf, unlessRaced } from "./errors.ts";
import { address, type S3, type Written } from "./object.ts";

/** What a transfer notes about the upload it has begun. Parts cost money until the upload is completed or aborted. */
interface UploadNote {
  uploadId: string;
  /** Stands for the destination, which an edited step may have changed. */
  target: string;
  /** Shows the engine that a copy gets further. S3 itself knows which parts it has. */
  partsCopied?: number;
}

/** One multipart upload, which S3 shows only once it is complete. */
export class Multipart {
  private constructor(
    private readonly s3: S3,
    private readonly to: Location,
    private readonly transfer: Transfer,
    private readonly note: UploadNote,
  ) {}

  static async begin(
    s3: S3,
    to: Location,
    transfer: Transfer,
    fields: Partial<CreateMultipartUploadRequest>,
  ): Promise<Multipart> {
    const command = new CreateMultipartUploadCommand({ ...fields, ...address(to) });
    const { UploadId = "" } = await s3.client.send(command).catch(cannot("write", to));
    const note: UploadNote = { uploadId: UploadId, target: digest([toUrl(to)]) };
    await transfer.saveNote(JSON.stringify(note));
    return new Multipart(s3, to, transfer, note);
  }

  /** The upload that an earlier attempt began. */
  static noted(s3: S3, to: Location, transfer: Transfer): Multipart | undefined {
    const note = transfer.note ? (JSON.parse(transfer.note) as UploadNote) : undefined;
    return note?.target === digest([toUrl(to)]) ? new Multipart(s3, to, transfer, note) : undefined;
  }

  get address(): { Bucket: string; Key: string; UploadId: string } {
    return { ...address(this.to), UploadId: this.note.uploadId };
  }

  saveProgress(partsCopied: number): Promise<void> {
    return this.transfer.saveNote(JSON.stringify({ ...this.note, partsCopied }));
  }

  /** Null if the name was taken meanwhile. */
  async complete(parts: CompletedPart[], size: number): Promise<Written | null> {
    const command = new CompleteMultipartUploadCommand({
      ...this.address,
      MultipartUpload: { Parts: parts },
      IfNoneMatch: this.transfer.overwrite ? undefined : "*",
    });
    const answer = await this.s3.client.send(command).catch(unlessRaced).catch(cannot("write", this.to));
    if (!answer) await this.abort();
    return answer && { etag: answer.ETag, size };
  }

  async abort(): Promise<void> {
    await this.s3.client.send(new AbortMultipartUploadCommand(this.address)).catch((error) => {
      if (statusOf(error) !== 404) cannot("abort the upload of", this.to)(error);
    });
  }
}
