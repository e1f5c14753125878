import { setTimeout as sleep } from "node:timers/promises";
import type { FileEntry } from "../../../ports/file-store.ts";

/**
 * Leaves out the files that change within `quietMs`. Neither a disk nor SFTP tells whether a writer has finished, so
 * those that were touched lately are watched, all at once. This is real time: writers do not heed a manual clock.
 */
export async function settled(
  files: FileEntry[],
  quietMs: number,
  look: (path: string) => Promise<FileEntry | null>,
): Promise<FileEntry[]> {
  const now = Date.now();
  const fresh = files.filter((file) => file.modifiedAt > now - quietMs);
  if (fresh.length === 0) return files;

  const newest = Math.max(...fresh.map((file) => file.modifiedAt));
  await sleep(Math.min(newest, now) + quietMs - now);
  const changing = new Set<FileEntry>();
  await Promise.all(
    fresh.map(async (file) => {
      if ((await look(file.path))?.version !== file.version) changing.add(file);
    }),
  );
  return files.filter((file) => !changing.has(file));
}
