import { readFileSync, utimesSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseJson, stringifyJson } from "../../shared/values/json.ts";
import { diskPlace } from "../files/places.ts";
import { failure, patterned, rig } from "../files/rig.ts";
import { logOf, setUpFiles } from "../files/world.ts";
import { Remote } from "../support/remote.ts";
import { itemsOf, keyPair } from "./files.ts";

const [partner, us] = [await keyPair(), await keyPair("pass")];
const encrypt = { key: partner.publicKey };
const decrypt = { key: partner.privateKey };
const ROWS = "{{ item.rows }}";

function setUp() {
  const place = diskPlace();
  const tools = rig(place);
  const bytesOf = (path) => readFileSync(new URL(path, place.url));
  const writing = (name, config, item = {}) =>
    tools.operation({ write: { to: `${place.url}out/${name}`, ...config } }, null, item);
  const written = async (name, config, item) => {
    await writing(name, { ifExists: "overwrite", ...config }, item).attempt();
    return bytesOf(`out/${name}`);
  };
  return { place, ...tools, bytesOf, writing, written };
}

test("a field that only the last row has gets its column", async () => {
  const rows = [{ b: 1 }, { a: null, b: [1, 2] }, { constructor: true }];
  const text = await setUp().written("a.csv", { csv: ROWS, delimiter: ";" }, { rows });
  expect(`${text}`).toBe('\uFEFFb;a;constructor\r\n1;;\r\n"[1,2]";;\r\n;;true\r\n');
});

test.each([
  ["=1+1", "'=1+1"],
  ["@SUM(A1)", "'@SUM(A1)"],
  ["-2+3+cmd", "'-2+3+cmd"],
  [" =A1", "' =A1"],
  ["+49 (0)30 1234-5", "+49 (0)30 1234-5"],
  ["-1.5", "-1.5"],
  [-1e-7, "-1e-7"],
  ["007", "007"],
])("in CSV, %j is written as %s, and as it is with raw", async (value, cell) => {
  const { written } = setUp();
  const item = { rows: { "=x": value } };
  expect(`${await written("a.csv", { csv: ROWS }, item)}`).toBe(`\uFEFF'=x\r\n${cell}\r\n`);
  expect(await itemsOf("a.csv", await written("a.csv", { csv: ROWS, raw: true }, item))).toEqual([
    { "=x": `${value}` },
  ]);
});

test.each(["csv", "jsonl", "xlsx"])("any text reads back from %s as it was written", async (format) => {
  const { written } = setUp();
  const unit = fc.constantFrom(...'a1,;|"\t\r\n =<&é😀\u0001\u00a0', "_x0041_");
  const row = fc.record({
    id: fc.constant("1"),
    a: fc.string({ unit, maxLength: 5 }),
    b: fc.string({ unit, maxLength: 5 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(row), async (rows) => {
      const bytes = await written("a", { [format]: ROWS, ...(format === "csv" && { raw: true }) }, { rows });
      expect(await itemsOf(`a.${format}`, bytes)).toEqual(rows.map((each) => ({ ...each })));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test.each(["csv", "jsonl", "xlsx"])("an empty list reads back from %s", async (format) => {
  expect(await itemsOf(`a.${format}`, await setUp().written("a", { [format]: [] }))).toEqual([]);
});

test("a workbook keeps types, long ids and leading zeros", async () => {
  const json = '[{"zip":"01234","note":"=1+1","n":-2.5,"id":8202522731445525542,"card":4111111111111111,"ok":true}]';
  const book = await setUp().written("a.xlsx", { xlsx: ROWS }, { rows: parseJson(json) });
  expect(stringifyJson(await itemsOf("a.xlsx", book))).toBe(json);
});

test.each([
  [{ csv: ROWS }, [{ a: 1 }, 2], "Row 2 is no object"],
  [{ csv: "{{ item.typo }}" }, [], "csv has no value"],
  [{ jsonl: ROWS, columns: { Sum: "element + 1" } }, [1, "x"], "Row 2, Sum: "],
  [{ xlsx: ROWS, compress: "zip", encrypt }, [{ a: "x".repeat(40_000) }], "Cell A2 has 40000 characters"],
  [{ base64: ROWS }, "not base64!", "must give text in Base64"],
  [{ base64: ROWS }, { base64: "AA==" }, "must give text in Base64"],
  [{ text: "x", encrypt: { key: "x" } }, [], "encrypt.key must be a PGP key"],
  [{ text: "x", encrypt: { ...encrypt, sign: us.privateKey } }, [], "needs its passphrase"],
])("what cannot be written (%#) leaves no file", async (config, rows, cause) => {
  const { writing, place } = setUp();
  await expect(writing("a", config, { rows }).attempt()).rejects.toMatchObject(failure("invalid", cause));
  expect(await place.tree()).toEqual({});
});

test("base64 is written as its bytes, also when it is wrapped or a data URL", async () => {
  const bytes = patterned(1000);
  for (const rows of [
    bytes.toString("base64url"),
    `data:a/b;base64,${bytes.toString("base64").replace(/.{76}/g, "$&\r\n")}`,
  ]) {
    expect(await setUp().written("a", { base64: ROWS }, { rows })).toEqual(bytes);
  }
});

test.each([{ csv: ROWS, compress: "gzip" }, { csv: ROWS, compress: "zip" }, { xlsx: ROWS }])(
  "%j is known again by its content alone",
  async (config) => {
    const { writing } = setUp();
    const write = (a) => writing("a", config, { rows: [{ a }] }).attempt();
    await write(1);
    expect(await write(1)).toMatchObject({ status: "skipped", reason: "done" });
    await expect(write(2)).rejects.toMatchObject(failure("conflict"));
  },
);

test("an encrypted file is known by the operation that wrote it, while its content and key are the same", async () => {
  const { writing, bytesOf } = setUp();
  const config = {
    csv: ROWS,
    compress: "zip",
    encrypt: { key: "{{ item.key }}", sign: us.privateKey, passphrase: "pass" },
  };
  const item = { rows: [{ a: "1" }], key: partner.publicKey };
  const { attempt } = writing("a.zip.asc", config, item);
  await attempt();
  const bytes = bytesOf("out/a.zip.asc");
  expect(`${bytes}`).toMatch(/^-----BEGIN PGP MESSAGE/);
  expect(await itemsOf("a.zip.asc", bytes, { decrypt: { ...decrypt, verify: us.publicKey } })).toEqual(item.rows);
  expect(await attempt()).toMatchObject({ status: "skipped", reason: "done" });

  const conflict = failure("conflict", "cannot be compared");
  await expect(attempt({ scope: { item: { ...item, rows: [{ a: "2" }] } } })).rejects.toMatchObject(conflict);
  await expect(attempt({ scope: { item: { ...item, key: us.publicKey } } })).rejects.toMatchObject(conflict);
  await expect(writing("a.zip.asc", config, item).attempt()).rejects.toMatchObject(conflict);
  expect(bytesOf("out/a.zip.asc")).toEqual(bytes);
});

test("an encrypted download is asked for once", async () => {
  const [{ writing, bytesOf }, remote] = [setUp(), await Remote.start()];
  remote.on("/export", { body: "a\n1" });
  const { attempt } = writing("a.csv.pgp", { download: { url: remote.url("/export") }, encrypt });
  expect([(await attempt()).status, (await attempt()).status, remote.calls().length]).toEqual([
    "success",
    "skipped",
    1,
  ]);
  expect(await itemsOf("a.csv.pgp", bytesOf("out/a.csv.pgp"), { decrypt })).toEqual([{ a: "1" }]);
});

describe("a name that ends in .pgp or .gpg", () => {
  const plain = failure("invalid", "would not be encrypted");

  test.each([{ text: "Über uns" }, { text: "" }, { csv: ROWS }, { base64: "AAAA" }, { json: 1, compress: "gzip" }])(
    "is not written from %j",
    async (config) => {
      const { place, writing } = setUp();
      const item = { name: "a.GPG", rows: [{ a: 1 }] };
      await expect(writing("{{ item.name }}", config, item).attempt()).rejects.toMatchObject(plain);
      expect(await place.tree()).toEqual({});
    },
  );

  test.each(["copy", "move"])("takes no plain file by %s", async (action) => {
    const { place, apply } = setUp();
    await place.put("in/a.csv", "a,b");
    await expect(apply({ [action]: { to: `${place.url}out/a.csv.pgp` } }, "a.csv")).rejects.toMatchObject(plain);
    expect(await place.tree()).toEqual({ "in/a.csv": "a,b" });
  });

  test.each(["a.pgp", "a.asc"])("takes what is encrypted already, as %s is, but not decrypted", async (name) => {
    const { place, apply, written, bytesOf } = setUp();
    const sealed = await written(name, { text: "a,b", encrypt });
    expect(await written("b.pgp", { base64: sealed.toString("base64") })).toEqual(sealed);
    await place.put("in/a.dat", sealed);
    await apply({ copy: { to: `${place.url}out/c.gpg` } }, "a.dat");
    expect(bytesOf("out/c.gpg")).toEqual(sealed);
    const opening = apply({ copy: { to: `${place.url}out/{{ item.stem }}2.pgp`, decrypt } }, "a.dat");
    await expect(opening).rejects.toMatchObject(plain);
  });

  test("is refused when applied, where that can be told", async () => {
    const { server, out } = await setUpFiles();
    const steps = [{ id: "a", write: { to: `${out}{{ item.id }}.csv.pgp`, csv: ROWS } }];
    await expect(server.apply({ trigger: { type: "webhook" }, steps })).rejects.toThrow("would not be encrypted");
  });
});

describe("copy", () => {
  test("packs and unpacks, under names that say so", async () => {
    const { place, operation, find, apply, bytesOf } = setUp();
    const content = patterned(300_000);
    await place.put("in/d/a.bin", content);
    const { attempt } = operation(
      { copy: { to: `${place.url}mid/`, compress: "gzip", encrypt } },
      await find("d/a.bin"),
    );
    const { output } = await attempt();
    expect(output).toMatchObject({ url: `${place.url}mid/d/a.bin.gz.pgp`, size: bytesOf("mid/d/a.bin.gz.pgp").length });
    expect(await attempt()).toEqual({ status: "skipped", reason: "done", output: { ...output, existed: true } });

    await place.put("in/a.bin.gz.pgp", bytesOf("mid/d/a.bin.gz.pgp"));
    const unpack = (keys) => apply({ copy: { to: `${place.url}out/`, decrypt: keys } }, "a.bin.gz.pgp");
    await expect(unpack({ ...decrypt, verify: us.publicKey })).rejects.toMatchObject(
      failure("invalid", "The file is without the signature"),
    );
    expect([(await unpack(decrypt)).status, (await unpack(decrypt)).status]).toEqual(["success", "skipped"]);
    expect(gunzipSync(bytesOf("out/a.bin.gz")).equals(content)).toBe(true);
  });

  test.each([
    ["nothing", () => {}, "delete a: success"],
    ["the copy was collected", (disk) => disk.remove("out/a.pgp"), "delete a: conflict"],
    ["the copy was replaced", (disk) => disk.put("out/a.pgp", "other"), "delete a: conflict"],
    [
      "the source was rewritten under the same time",
      async (disk) => {
        await disk.put("in/a", "b");
        utimesSync(new URL("in/a", disk.url), 1e9, 1e9);
      },
      "delete a: conflict",
    ],
  ])("and a delete in a retry, when meanwhile %s", async (_, meanwhile, row) => {
    const { server, disk, from, out, tell, refuse } = await setUpFiles(["a"]);
    utimesSync(new URL("in/a", disk.url), 1e9, 1e9);
    refuse("a");
    const automation = await server.apply({
      trigger: { type: "files", every: "1d", from },
      steps: [{ id: "copy", copy: { to: out, encrypt } }, tell(), { id: "delete", delete: {} }],
      retry: { after: "1h", times: 1, mode: "resume" },
    });
    await meanwhile(disk);
    refuse();
    await server.advance("2h");
    expect((await logOf(automation))[1]).toContain(row);
    expect("in/a" in (await disk.tree())).toBe(row.endsWith("conflict"));
  });
});

test("columns keep their order, also when only that is edited", async () => {
  const { server, disk, out } = await setUpFiles();
  for (const columns of [
    { Z: "element", A: "element * 2" },
    { A: "element * 2", Z: "element" },
  ]) {
    const write = { to: `${out}a.csv`, csv: [1], columns, raw: true, ifExists: "overwrite" };
    const automation = await server.apply({ trigger: { type: "webhook" }, steps: [{ id: "save", write }] });
    await automation.deliver({});
    expect((await disk.tree())["out/a.csv"].split("\r\n")[0]).toBe(Object.keys(columns).join());
  }
});
