import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { Failure } from "./failure.ts";

/** A file or, if `path` ends in `/`, a folder. */
export interface Location {
  /** `file://`, `s3://bucket` or `sftp://user@host:port`, spelled one way for one place. */
  origin: string;
  /** From the top, starting with `/`. Not encoded. */
  path: string;
}

const FORM = /^(file:\/\/(?:localhost)?|s3:\/\/[\w.-]+|sftp:\/\/[^/]+@[^/@]+)(\/.*)?$/s;

/** `URL` would not do: it drops `..` from an S3 key, and reads `?` and `#` in a file's name as syntax. */
export function parseLocation(url: string): Location {
  const [, origin, encoded = "/"] = FORM.exec(url) ?? [];
  if (!origin) {
    throw new Failure("invalid", `${url} must read like s3://bucket/prefix/, sftp://user@host/path/ or file:///dir/`);
  }
  const path = decodePath(encoded);
  if (origin.startsWith("s3:")) return { origin, path };
  if (origin.startsWith("file:")) return { origin: "file://", path: posix.normalize(path) };
  const spelled = origin.replace(/@[^@]+$/, (host) => host.toLowerCase().replace(/:22$/, ""));
  return { origin: spelled, path: posix.normalize(path) };
}

/** A `%` that starts no escape stands for itself. */
export function decodePath(encoded: string): string {
  return encoded.replace(/(%[0-9a-f]{2})+/gi, (run) => percentDecode(run));
}

export function parseFolder(url: string): Location {
  return parseLocation(url.endsWith("/") ? url : `${url}/`);
}

export function below(folder: Location, path: string): Location {
  return { origin: folder.origin, path: folder.path + path };
}

/** The path that leads from `folder` down to `location`, if there is one. */
export function pathBelow(folder: Location, location: Location): string | undefined {
  const isInside = folder.origin === location.origin && location.path.startsWith(folder.path);
  return isInside ? location.path.slice(folder.path.length) : undefined;
}

export function toUrl({ origin, path }: Location): string {
  return origin + encodeURI(path).replace(/[?#]/g, encodeURIComponent);
}

/** For messages, where a name should look as it does in a file manager. */
export function showLocation({ origin, path }: Location): string {
  return origin + path;
}

export function isS3({ origin }: Location): boolean {
  return origin.startsWith("s3:");
}

export function isSftp({ origin }: Location): boolean {
  return origin.startsWith("sftp:");
}
