import { randomUUID } from "node:crypto";
import { beforeEach, describe, expect, test } from "vitest";
import type { Blobs } from "../../shared/ports/blobs.ts";

export function blobsContract(make: () => Blobs | Promise<Blobs>) {
  describe("the blobs contract", () => {
    let blobs: Blobs;
    let root: string;
    beforeEach(async () => {
      blobs = await make();
      root = randomUUID();
    });

    test.each([
      ["empty text", ""],
      ["every kind of character", "\uFEFFZoë \u0000 😀\r\n"],
      ["megabytes", "é".repeat(2_000_000)],
    ])("%s comes back unchanged", async (_name, text) => {
      await blobs.put(`${root}/a`, text);
      expect((await blobs.get(`${root}/a`)) === text).toBe(true);
    });

    test("an unknown name is null", async () => {
      expect(await blobs.get(`${root}/a`)).toBeNull();
    });

    test("a put can be repeated", async () => {
      await blobs.put(`${root}/a`, "text");
      await blobs.put(`${root}/a`, "text");
      expect(await blobs.get(`${root}/a`)).toBe("text");
    });

    test("deleteAll takes every name with the prefix, and no other", async () => {
      const doomed = Array.from({ length: 120 }, (_, n) => `${root}/a_/${n}`).concat(`${root}/a_/~`);
      const spared = [`${root}/a_`, `${root}/a_0`, `${root}/ab/1`, `${root}/A_/1`];
      await Promise.all([...doomed, ...spared].map((name) => blobs.put(name, name)));
      await blobs.deleteAll(`${root}/a_/`);
      await blobs.deleteAll(`${root}/nothing/`);
      const left = await Promise.all([...doomed, ...spared].map((name) => blobs.get(name)));
      expect(left.filter((text) => text !== null)).toEqual(spared);
    });
  });
}
