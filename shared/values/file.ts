import { posix } from "node:path";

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
}

/** A file as expressions see it. */
export function fileItem({ url, path, size, modifiedAt }: SourceFile): Record<string, string | number> {
  const { base, name, ext } = posix.parse(path);
  return { path, name: base, stem: name, ext: ext.slice(1), size, modifiedAt: new Date(modifiedAt).toISOString(), url };
}
