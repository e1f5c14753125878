import { ListObjectsV2Command } from "@aws-sdk/client-s3";
import type { FileEntry, Listing } from "../../../ports/file-store.ts";
import type { Location } from "../../../values/location.ts";
import { cannot } from "./errors.ts";
import { address, type S3, versionOf } from "./object.ts";

/** Sorts behind every name in a folder. */
const END = "\u{10FFFF}";

export async function* listObjects(s3: S3, folder: Location, listing: Listing): AsyncGenerator<FileEntry> {
  const { Bucket, Key: Prefix } = address(folder);
  let start: { StartAfter?: string; ContinuationToken?: string } = listing.after
    ? { StartAfter: Prefix + listing.after }
    : {};
  for (;;) {
    // XML cannot carry every character that a key can.
    const command = new ListObjectsV2Command({ Bucket, Prefix, EncodingType: "url", ...start });
    const page = await s3.client.send(command).catch(cannot("list", folder));
    let path = "";
    for (const { Key = "", Size = 0, ETag, LastModified } of page.Contents ?? []) {
      path = (page.EncodingType ? decodeURIComponent(Key.replaceAll("+", " ")) : Key).slice(Prefix.length);
      const isFolderMarker = path === "" || path.endsWith("/");
      if (!isFolderMarker && listing.takes(path)) yield { path, size: Size, ...versionOf(ETag, LastModified) };
    }
    if (!page.IsTruncated) return;
    // An archive below the folder may hold millions of keys that nobody wants.
    const unwanted = foldersOf(path).find((inside) => !listing.enters(inside) && !path.startsWith(inside + END));
    start = unwanted ? { StartAfter: Prefix + unwanted + END } : { ContinuationToken: page.NextContinuationToken };
  }
}

function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}
