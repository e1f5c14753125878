import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { disk } from "../../shared/adapters/files/disk.ts";
import { walk } from "../../shared/adapters/files/tree/walk.ts";
import { openDestination } from "../../shared/files/destination.ts";
import { orFailure } from "../../shared/values/failure.ts";
import { parseLocation, showLocation, toUrl } from "../../shared/values/location.ts";
import { selection } from "../../shared/values/selection.ts";
import { diskPlace } from "./places.ts";
import { failure, rig } from "./rig.ts";

const seeded = { seed: 7, numRuns: 500 };
const joined = (pieces: string[], by: string) =>
  fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }).map((chosen) => chosen.join(by));

describe("a location", () => {
  test("survives being written as a URL", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary" }), (key) => {
        const location = { origin: "s3://bucket", path: `/${key}` };
        expect(parseLocation(toUrl(location))).toEqual(location);
      }),
      seeded,
    );
  });

  test.each([
    ["file:///my folder/100% Ö/#1?", "file:///my folder/100% Ö/#1?"],
    ["file://localhost/a//b/../%C3%96", "file:///a/Ö"],
    ["sftp://Me@Example.COM:22/in/", "sftp://Me@example.com/in/"],
    ["s3://bucket", "s3://bucket/"],
  ])("%s is %s", (url, shown) => {
    expect(showLocation(parseLocation(url))).toBe(shown);
  });
});

describe("to", () => {
  async function resolve(to: string, item: object, path: string | null = "sub/a.csv") {
    const file = path && { url: `file:///in/${path}`, path, size: 0, modifiedAt: 0, version: "" };
    const context = rig({ url: "file:///", connections: [] }).operation({ delete: {} }, file, item).context();
    return showLocation((await openDestination(to, context)).location);
  }

  test.each([
    ["file:///out/", {}, "file:///out/sub/a.csv"],
    ["file:///out/b.txt", {}, "file:///out/b.txt"],
    ["s3://bucket/{{ item.day }}/", { day: "2027/01/04" }, "s3://bucket/2027/01/04/sub/a.csv"],
    ["file:///my%20out/no-{{ item.n }}.txt", { n: "%2e%2e#?" }, "file:///my out/no-%2e%2e#?.txt"],
  ])("%s with %j is %s", async (to, item, expected) => {
    expect(await resolve(to, item)).toBe(expected);
  });

  test.each([
    ["file:///out/{{ item.x }}", "../x", "could lead outside file:///out/"],
    ["file:///out/.{{ item.x }}/", ".", "could lead outside"],
    ["file:///out/{{ item.x }}", "/etc/x", "could lead outside"],
    ["file:///out/{{ item.x }}", "a\0", "no file name"],
    ["s3://{{ item.x }}/", "theirs", "spelled out"],
    ["{{ item.x }}", "file:///etc/x", "spelled out"],
  ])("%s with %j is refused", async (to, x, words) => {
    await expect(resolve(to, { x })).rejects.toMatchObject(failure("invalid", words));
  });

  test("must name a file if the item is none", async () => {
    await expect(resolve("file:///out/", {}, null)).rejects.toMatchObject(failure("invalid", "must name a file"));
  });

  test("stays inside its literal part, whatever the data", async () => {
    const data = joined(["..", ".", "/", "%2e", "%2F", "%", "2e", "a", "\\"], "");
    const template = fc.constantFrom("{{ item.x }}", "{{ item.x }}/", "%{{ item.x }}", "{{ item.x }}{{ item.x }}");
    await fc.assert(
      fc.asyncProperty(template, data, async (rest, x) => {
        const where = await orFailure(() => resolve(`file:///out/${rest}`, { x }));
        if (typeof where === "string") expect(where).toMatch(/^file:\/\/\/out\/(?!(.*\/)?\.\.(\/|$))./);
      }),
      { ...seeded, numRuns: 200 },
    );
  });

  test("must not feed the automation's own trigger", async () => {
    const place = diskPlace();
    await place.put("in/a.csv", "a");
    const { apply } = rig(place, { trigger: { match: "**/*.csv", exclude: "done/**" } });
    for (const step of [
      { move: { to: `${place.url}in/next/` } },
      { write: { to: `${place.url}in/b.csv`, text: "" } },
    ]) {
      await expect(apply(step, "a.csv")).rejects.toMatchObject(failure("invalid", "own trigger"));
    }
    await apply({ copy: { to: `${place.url}in/{{ item.stem }}.bak` } }, "a.csv");
    await apply({ move: { to: `${place.url}in/done/` } }, "a.csv");
    expect(await place.tree("in")).toEqual({ "a.bak": "a", "done/a.csv": "a" });
  });
});

describe("a listing", () => {
  test("never passes over a folder that holds a wanted file", () => {
    const glob = joined(["a", "b", ".", "*", "**", "a*", "?", "[ab]", "{a,b/b}", "!(a)", "+(a|b)", "!a", "a|b"], "/");
    const globs = (minLength: number) => fc.array(glob, { minLength, maxLength: 2 });
    const paths = fc.array(joined(["a", "b", "ab", ".a"], "/"), { minLength: 30 });
    fc.assert(
      fc.property(globs(1), globs(0), paths, (match, exclude, candidates) => {
        const { takes, enters } = selection({ match, exclude });
        const folders = candidates
          .filter(takes)
          .flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)));
        expect(folders.filter((folder) => !enters(folder))).toEqual([]);
      }),
      seeded,
    );
  });

  test("does not open a folder that holds none", () => {
    const { enters } = selection({ match: ["*.csv", "daily/**"], exclude: ["**/tmp/**"] });
    expect(["lost+found/", "daily/", "daily/x/", "daily/tmp/"].map(enters)).toEqual([false, true, true, false]);
  });

  test("of a folder with more names than it holds at once is whole and in order", async () => {
    const place = diskPlace();
    const names = Array.from({ length: 24 }, (_, n) => (n % 5 === 0 ? `${n}/inner` : `${n}`)).sort();
    for (const name of names) await place.put(name, "");
    const paths: string[] = [];
    const everything = { enters: () => true, takes: () => true };
    for await (const { path } of walk(disk, `${place.folder}/`, everything, 4)) paths.push(path);
    expect(paths).toEqual(names);
  });
});
