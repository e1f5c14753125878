import { hash } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { disk as fileSystem } from "../../shared/adapters/files/disk.ts";
import { Failure } from "../../shared/values/failure.ts";
import { diskPlace } from "../files/places.ts";
import { failure, MIB, patterned, rig } from "../files/rig.ts";
import { logOf, setUpFiles } from "../files/world.ts";
import { keyPair } from "../rows/files.ts";
import { useQuirkyServer } from "./quirky-server.ts";

/** An engine, and a partner with the given files in `in/`. */
async function setUp(sftp: ReturnType<typeof useQuirkyServer>, files: Record<string, string | Buffer>) {
  const [world, partner] = [await setUpFiles(), sftp.place()];
  for (const [path, content] of Object.entries(files)) await partner.put(`in/${path}`, content);
  const trigger = { type: "files", every: "1d", from: `${partner.url}in/` };
  const apply = (steps: object[], more = {}) =>
    world.server.apply({ connections: partner.connections, trigger, steps, ...more });
  return { ...world, partner, apply };
}

describe.each(["open", "close"] as const)("a mailbox whose files are gone on %s", (goneOn) => {
  const mailbox = useQuirkyServer({ goneOn, noType: "bits" });
  const clear = { id: "clear", delete: {} };

  test("is moved from", async () => {
    const { disk, out, apply } = await setUp(mailbox, { a: "1,2", empty: "" });
    expect(await (await apply([{ id: "get", move: { to: out } }])).statuses()).toEqual(["success"]);
    expect(await disk.tree()).toEqual({ "out/a": "1,2", "out/empty": "" });
  });

  test("loses no file to a look at whether it is encrypted", async () => {
    const { disk, out, partner, apply } = await setUp(mailbox, { a: "1,2", "b.pgp": "sealed" });
    const automation = await apply([{ id: "get", copy: { to: `${out}{{ item.stem }}.gpg` } }]);
    expect(await logOf(automation)).toEqual([["partial_failure", "get a: invalid", "get b.pgp: success"]]);
    expect([await disk.tree(), await partner.tree()]).toEqual([{ "out/b.gpg": "sealed" }, { "in/a": "1,2" }]);
  });

  test("is compressed from, and keeps as it came what cannot be decrypted or placed", async () => {
    const { disk, out, partner, apply } = await setUp(mailbox, { a: "1,2", b: "3,4" });
    await disk.put("out/b.gz", "other");
    const packing = await apply([{ id: "get", copy: { to: out, compress: "gzip" } }, clear]);
    expect((await logOf(packing))[0]).toEqual([
      "partial_failure",
      "clear a: skipped",
      "clear b: blocked",
      "get a: success",
      "get b: conflict",
    ]);
    await partner.put("in/c.pgp", "5,6");
    await apply([{ id: "get", copy: { to: out, decrypt: { key: (await keyPair()).privateKey } } }], { id: "other" });
    const files = Object.entries(await disk.tree("out")).map(([name, content]) => [name.replace(/\.\d+/, ""), content]);
    expect(Object.fromEntries(files)).toEqual({
      "a.gz": expect.any(String),
      "b.gz": "other",
      "b.gz.kept": "3,4",
      "c.kept": "5,6",
    });
  });

  test("has its file's copy serve the later steps, in a retry too, and the removal is done already", async () => {
    const { server, remote, disk, out, apply } = await setUp(mailbox, { a: "1,2" });
    remote.on("/upload", 400, 200);
    const steps = [
      { id: "get", copy: { to: out } },
      { id: "upload", http: { url: remote.url("/upload"), file: true } },
      clear,
    ];
    const automation = await apply(steps, { retry: { after: "1h", times: 1 } });
    await server.advance("61m");
    expect((await logOf(automation))[1]).toEqual(["success", "clear a: skipped", "upload a: success"]);
    expect([remote.calls("/upload")[1].text, await disk.tree()]).toEqual(["1,2", { "out/a": "1,2" }]);
  });

  test("keeps the first copy when a move follows", async () => {
    const { disk, out, apply } = await setUp(mailbox, { a: "1,2" });
    await apply([
      { id: "spread", each: "['x', 'y']", copy: { to: `${out}{{ element }}/` } },
      { id: "file", move: { to: `${out}z/` } },
    ]);
    expect(await disk.tree("out")).toEqual({ "x/a": "1,2", "y/a": "1,2", "z/a": "1,2" });
  });

  test("needs no removal after an upload", async () => {
    const { remote, apply } = await setUp(mailbox, { a: "1,2" });
    const automation = await apply([{ id: "upload", http: { url: remote.url("/upload"), file: true } }, clear]);
    expect(await logOf(automation)).toEqual([["success", "clear a: skipped", "upload a: success"]]);
  });

  test.each([400, 503, "reset"])("stays a failure if its upload is answered with %s", async (reply) => {
    const { server, remote, apply } = await setUp(mailbox, { a: "1,2" });
    remote.on("/upload", reply, 200);
    const upload = { id: "upload", http: { url: remote.url("/upload"), file: true } };
    const automation = await apply([upload], { retry: { after: "1h", times: 1 } });
    await server.advance("3d");
    expect([remote.calls().length, (await automation.show()).unresolved]).toEqual([1, 1]);
    const [{ error }] = await automation.operations((await automation.runs())[1]);
    expect(error.message).toMatch(/only once/);
  });

  test("stays a failure if a crash cuts its upload off", async () => {
    const { server, remote, partner, apply } = await setUp(mailbox, {});
    await partner.put("in/skipped.part", "");
    remote.on("/upload", "hang", 400);
    const trigger = { type: "files", every: "1d", from: `${partner.url}in/`, match: "a" };
    const upload = { id: "upload", http: { url: remote.url("/upload"), file: true } };
    const automation = await apply([upload], { trigger, retry: { after: "1h", times: 1 } });
    await partner.put("in/a", "1,2");
    await server.api("POST", `${automation.path}/run`, {});
    await remote.received("/upload");
    await server.restart();
    await server.advance("2h");
    expect(await logOf(automation)).toEqual(Array(2).fill(["failure", "upload a: not_found"]));
  });

  test.each([
    ["uploaded", (url) => ({ http: { url, file: true } })],
    ["read", () => ({ read: { format: "csv" } })],
  ])("has the steps still done that are owed for a file which was %s", async (_, use) => {
    const { server, remote, tell, told, refuse, apply } = await setUp(mailbox, { a: "x,y\n1,2" });
    refuse("a");
    const steps = [{ id: "use", ...use(remote.url("/upload")) }, tell(), clear];
    const automation = await apply(steps, { retry: { after: "1h", times: 1 } });
    refuse();
    await server.advance("61m");
    expect([told(), await automation.statuses()]).toEqual([
      ["a", "a"],
      ["partial_failure", "success"],
    ]);
  });

  test("stays a failure if the destination fails once the file has been read", async () => {
    const { server, out, apply } = await setUp(mailbox, { a: "1,2" });
    const renaming = vi.spyOn(fileSystem, "rename").mockRejectedValueOnce(new Failure("server", "The disk is full"));
    const automation = await apply([{ id: "get", copy: { to: out } }], { retry: { after: "1h", times: 1 } });
    await server.advance("2h");
    renaming.mockRestore();
    expect(await logOf(automation)).toEqual(Array(2).fill(["failure", "get a: not_found"]));
    const [{ error }] = await automation.operations((await automation.runs())[1]);
    expect(error.message).toMatch(/disk is full.*only once/);
  });

  const long = patterned(MIB + 5);
  const late = Buffer.concat([long.subarray(0, -9), Buffer.from("different")]);
  test.each([
    ["the same content", "fail", long, "success", [long]],
    ["other content", "overwrite", late, "success", [long]],
    ["other content", "fail", late, "conflict", [late, long]],
    ["other content", "skip", Buffer.alloc(long.length), "conflict", [Buffer.alloc(long.length), long]],
  ])("loses nothing to a comparison with %s under %s", async (_, ifExists, existing, status, kept) => {
    const { disk, out, apply } = await setUp(mailbox, { a: long });
    await disk.put("out/a", existing);
    const automation = await apply([{ id: "get", copy: { to: out, ifExists } }]);
    expect((await logOf(automation))[0][1]).toBe(`get a: ${status}`);
    const tree = await disk.tree("out");
    expect(Object.keys(tree)).toEqual(["a", expect.stringMatching(/^a\.\d+\.kept$/)].slice(0, kept.length));
    expect(Object.values(tree).map((text) => hash("md5", Buffer.from(text, "latin1")))).toEqual(
      kept.map((bytes) => hash("md5", bytes)),
    );
  });

  test.each([{}, { a: "1,2" }])("keeps what is delivered to it, when it holds %o", async (before) => {
    const [partner, disk] = [mailbox.place(), diskPlace()];
    for (const [path, content] of Object.entries(before)) await partner.put(path, content);
    await disk.put("in/a", "1,2");
    await rig(disk, { connections: partner.connections }).apply({ move: { to: partner.url } }, "a");
    expect([await partner.tree(), await disk.tree()]).toEqual([{ a: "1,2" }, {}]);
  });
});

describe.each([
  ["publickey", "password"],
  ["password", "publickey"],
] as const)("a login by %s and then %s", (...login) => {
  const sftp = useQuirkyServer({ login });

  test("passes with no try out of turn", async () => {
    const place = sftp.place();
    await place.put("in/a", "a");
    expect([await rig(place).paths(), sftp.badLogins]).toEqual([["a"], 0]);
  });

  test("is refused with only one of them right", async () => {
    await expect(rig(sftp.place({ password: "guess" })).paths()).rejects.toMatchObject(
      failure("rejected", "refused the login"),
    );
  });
});

describe("a server that allows one open file at a time", () => {
  const sftp = useQuirkyServer({ oneOpenFile: true });

  test("gives and takes many in one run", async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [n, `${n}`]));
    const { partner, out, apply } = await setUp(sftp, files);
    const automation = await apply([
      { id: "get", move: { to: out } },
      { id: "put", copy: { to: `${partner.url}back/` } },
    ]);
    expect([await automation.statuses(), await partner.tree("back")]).toEqual([["success"], files]);
  });
});

describe("on any server", () => {
  const sftp = useQuirkyServer({ closed: ".snapshot", noType: "bits" });

  test("a folder that cannot be listed is shown, and holds up no file", async () => {
    const { out, apply } = await setUp(sftp, { ".snapshot/old": "0", a: "1,2" });
    expect(await logOf(await apply([{ id: "get", copy: { to: out } }]))).toEqual([
      ["partial_failure", "get .snapshot/: rejected", "get a: success"],
    ]);
  });

  test("a backslash in data cannot lead out of a folder, as it would on Windows", async () => {
    const place = sftp.place();
    const step = { write: { to: `${place.url}out/{{ item.name }}`, text: "x" } };
    const { attempt } = rig(place).operation(step, null, { name: "..\\x" });
    await expect(attempt()).rejects.toMatchObject(failure("invalid", "could lead outside"));
  });
});
