import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { afterAll, afterEach, beforeAll, vi } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { type StrictS3, type StrictS3Options, startStrictS3 } from "./strict-s3.ts";

/** A folder in some store, with a way in that does not go through Mulligan. */
export interface Place {
  url: string;
  connections: object[];
  put(path: string, content: string | Buffer): Promise<void>;
  remove(path: string): Promise<void>;
  /** Every file and unfinished upload below `folder`. Bytes are read as Latin-1. */
  tree(folder?: string): Promise<Record<string, string>>;
}

/** Long ago by the real clock and the manual one. Each file is a second newer than the last. */
let modifiedAt = Date.parse("2020-01-01T00:00:00Z") / 1000;

export function diskPlace(folder = scratchFolder()) {
  return {
    folder,
    url: `file://${folder}/`,
    connections: [],
    async put(name: string, content: string | Buffer) {
      const file = path.join(folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      // Renamed into place, so that a watcher never sees it with today's date.
      const staged = path.join(folder, `.mulligan-${"0".repeat(24)}.tmp`);
      fs.writeFileSync(staged, content);
      fs.utimesSync(staged, ++modifiedAt, modifiedAt);
      fs.renameSync(staged, file);
    },
    remove: async (name: string) => fs.rmSync(path.join(folder, name), { recursive: true }),
    async tree(inside = "") {
      const top = path.join(folder, inside);
      const entries = fs.existsSync(top) ? fs.readdirSync(top, { recursive: true, withFileTypes: true }) : [];
      const files = entries.filter((entry) => entry.isFile()).map((entry) => path.join(entry.parentPath, entry.name));
      return Object.fromEntries(files.map((file) => [path.relative(top, file), fs.readFileSync(file, "latin1")]));
    },
  };
}

export type DiskPlace = ReturnType<typeof diskPlace>;

/** Runs S3 for the tests of one file. Each place is a new bucket. */
export function useS3(options?: StrictS3Options) {
  let server: StrictS3;
  beforeAll(async () => {
    server = await startStrictS3(options);
    for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  });
  afterEach(() => {
    server.intercept = (_request, serve) => serve();
    server.uploads.clear();
  });
  afterAll(() => server.close());

  async function place(bucket = `bucket-${randomUUID()}`) {
    await server.createBucket(bucket);
    return {
      bucket,
      url: `s3://${bucket}/`,
      connections: [],
      put: async (key: string, content: string | Buffer) => void (await server.put(bucket, key, content)),
      remove: async (key: string) => void (await server.delete(bucket, key)),
      async tree(inside = "") {
        const prefix = inside && `${inside}/`;
        const files = [...server.uploads.keys()].map((id) => [id, "an unfinished upload"]);
        for (const key of await server.keys(bucket)) {
          if (!key.startsWith(prefix)) continue;
          files.push([key.slice(prefix.length), (await server.get(bucket, key)).body.toString("latin1")]);
        }
        return Object.fromEntries(files);
      },
    };
  }

  return {
    place,
    get server() {
      return server;
    },
  };
}
