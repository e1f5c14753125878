import { posix } from "node:path";
import { digest } from "./digest.ts";
import { type ErrorInfo, Failure } from "./failure.ts";
import { type Location, showLocation } from "./location.ts";

/** One version of one file. */
export interface SourceFile {
  /** The whole location, percent-encoded. */
  url: string;
  /** Below the trigger's `from`, not encoded. */
  path: string;
  size: number;
  modifiedAt: number;
  /** Opaque. It changes whenever the content may have. */
  version: string;
  /** When its content or its metadata last changed, where the store tells. */
  changedAt?: number;
  /** It is a step's copy of a source that was used up by reading. Later steps read it, and none removes it. */
  standsIn?: true;
  /** Why it cannot be read. Then it may also be a folder, whose path ends in `/`. */
  problem?: ErrorInfo;
}

/** A file as expressions see it. */
export function fileItem({ url, path, size, modifiedAt }: SourceFile): Record<string, string | number> {
  const { base, name, ext } = posix.parse(path);
  return { path, name: base, stem: name, ext: ext.slice(1), size, modifiedAt: new Date(modifiedAt).toISOString(), url };
}

export function fileGone(file: Location): Failure {
  return new Failure("not_found", `${showLocation(file)} is gone`);
}

export function fileChanged(file: Location): Failure {
  return new Failure("conflict", `${showLocation(file)} has changed since it was selected, and was left as it is`);
}

/** A name beside `path` that no listing takes. It is in the same folder, so that renaming is atomic. */
export function temporaryPath(path: string, id: string): string {
  return posix.join(posix.dirname(path), `.mulligan-${digest([id])}.tmp`);
}

export function isTemporary(path: string): boolean {
  return /(^|\/)\.mulligan-[0-9a-f]{24}\.tmp$/.test(path);
}

export const PGP_ENDING = /\.(pgp|gpg|asc)$/i;

/** `.asc` is also the ending of plain text, and of signatures. */
export const ENCRYPTED_ENDING = /\.(pgp|gpg)$/i;

export interface Packed {
  decrypt?: object | undefined;
  compress?: "gzip" | "zip" | undefined;
  encrypt?: object | undefined;
}

/** What a file is called in a folder that `to` names, so that its name still tells what it is. */
export function packedName(path: string, { decrypt, compress, encrypt }: Packed): string {
  const plain = decrypt ? path.replace(PGP_ENDING, "") : path;
  return `${plain}${compress ? { gzip: ".gz", zip: ".zip" }[compress] : ""}${encrypt ? ".pgp" : ""}`;
}
