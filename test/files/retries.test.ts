import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { logOf, setUpFiles } from "./world.ts";

const daily = (from: string, more = {}) => ({ type: "files", every: "1d", from, ...more });
const retry = { after: "1h", times: 3 };

async function failingOn(refused: string[], names: string[], more = {}, trigger = {}) {
  const world = await setUpFiles(names);
  const { server, from, out, tell, refuse } = world;
  refuse(...refused);
  const definition = {
    trigger: daily(from, trigger),
    steps: [{ id: "copy", copy: { to: out } }, tell()],
    retry,
    ...more,
  };
  const automation = await server.apply(definition);
  refuse();
  async function retried() {
    await server.advance("61m");
    return (await logOf(automation)).at(-1);
  }
  return { ...world, definition, automation, retried };
}

describe("a retry that plans again", () => {
  test("leaves out what is done, finishes what has vanished half done, and takes what is new or changed", async () => {
    const { disk, add, retried } = await failingOn(
      ["changed", "failed", "vanished"],
      ["changed", "done", "failed", "vanished"],
    );
    await disk.remove("in/vanished");
    await add("changed", "new");
    const changed = ["copy changed: skipped", "tell changed: success"];
    const rows = [
      ...changed,
      "copy new: success",
      "tell new: success",
      "tell failed: success",
      "tell vanished: success",
    ];
    expect(await retried()).toEqual(["success", ...rows.sort()]);
  });

  test("lets later steps read the outputs of an earlier run", async () => {
    const { server, remote, from, out } = await setUpFiles(["a"]);
    remote.on("/where", 400, 200);
    const where = server.step("where", { http: { json: "{{ steps.copy.url }}" } });
    await server.apply({ trigger: daily(from), steps: [{ id: "copy", copy: { to: out } }, where], retry });
    await server.advance("61m");
    const [first, second] = remote.calls("/where");
    expect([second.json, second.headers["idempotency-key"]]).toEqual([`${out}a`, first.headers["idempotency-key"]]);
  });

  test("uses the current definition", async () => {
    const { server, from, definition, retried } = await failingOn(["a", "b"], ["a", "b"]);
    await server.apply({ ...definition, trigger: daily(from, { exclude: "b" }) });
    expect(await retried()).toEqual(["success", "tell a: success"]);
  });

  test("is not kept from its own files by select: new", async () => {
    const { retried } = await failingOn(["a"], ["a", "b"], {}, { select: "new" });
    expect(await retried()).toEqual(["success", "tell a: success"]);
  });

  test("keeps a file that the chain moved, and sends it from where it is", async () => {
    const { server, remote, from, out } = await setUpFiles(["a"]);
    remote.on("/upload", 400, 400, 200);
    const steps = [
      { id: "move", move: { to: out } },
      { id: "upload", http: { url: remote.url("/upload"), file: true } },
    ];
    const automation = await server.apply({ trigger: daily(from), steps, retry });
    await server.advance("3h");
    expect((await logOf(automation)).slice(1)).toEqual([
      ["failure", "upload a: rejected"],
      ["success", "upload a: success"],
    ]);
    expect(remote.calls().map(({ text }) => text)).toEqual(["a", "a", "a"]);
  });

  test("lets go of a file that it failed to move and somebody removed, or replaced by a link", async () => {
    const { server, disk, from, out } = await setUpFiles(["linked", "removed", "stays"]);
    // A name this long can be neither renamed to nor copied to.
    const steps = (name: string) => [{ id: "move", move: { to: `${out}${name}/` } }];
    const automation = await server.apply({ trigger: daily(from), steps: steps("x".repeat(300)), retry });
    await server.apply({ trigger: daily(from), steps: steps("x"), retry });
    for (const name of ["linked", "removed"]) await disk.remove(`in/${name}`);
    fs.symlinkSync("stays", `${disk.folder}/in/linked`);
    await server.advance("61m");
    expect((await logOf(automation)).at(-1)).toEqual(["success", "move stays: success"]);
  });

  test("loses nothing when the folder is missing for one of them", async () => {
    const { disk, retried } = await failingOn(["b"], ["a", "b"]);
    fs.renameSync(`${disk.folder}/in`, `${disk.folder}/away`);
    expect(await retried()).toEqual(["failure"]);
    fs.renameSync(`${disk.folder}/away`, `${disk.folder}/in`);
    expect(await retried()).toEqual(["success", "tell b: success"]);
  });

  test("writes to the first run's date, though midnight has passed", async () => {
    const { server, disk, from, out, tell, refuse, add } = await setUpFiles(["a"], {
      now: Date.parse("2027-03-01T23:30:00Z"),
    });
    refuse("a");
    const move = { id: "move", move: { to: `${out}{{ $substring(trigger.time, 0, 10) }}/` } };
    await server.apply({ trigger: daily(from), steps: [tell(), move], retry });
    refuse();
    await add("b");
    await server.advance("61m");
    expect(await disk.tree()).toEqual({ "out/2027-03-01/a": "a", "out/2027-03-01/b": "b" });
  });
});

test("a retry that resumes keeps its files and its definition", async () => {
  const { server, disk, add, definition, retried } = await failingOn(["a"], ["a"], {
    retry: { ...retry, mode: "resume" },
  });
  await add("new");
  await server.apply({ ...definition, steps: [{ id: "clear", delete: {} }] });
  expect(await retried()).toEqual(["success", "tell a: success"]);
  expect(await disk.tree("in")).toEqual({ a: "a", new: "new" });
});

test("a retry from a step does it again for every file, with another key", async () => {
  const { automation, remote } = await failingOn(["a"], ["a", "b"]);
  await automation.post(`runs/${(await automation.runs())[0].id}/retry`, { from: "tell" });
  expect((await logOf(automation))[1]).toEqual(["success", "tell a: success", "tell b: success"]);
  expect(new Set(remote.calls().map(({ headers }) => headers["idempotency-key"])).size).toBe(4);
});

test("a retry of named files takes their new versions, and no other file", async () => {
  const { server, from, tell, refuse, add } = await setUpFiles(["a", "b"]);
  const automation = await server.apply({
    trigger: { type: "files", cron: "0 12 * * *", from },
    steps: [tell()],
    retry,
  });
  refuse("a");
  await automation.post("run", { files: ["a"] });
  refuse();
  await add("a");
  await server.advance("61m");
  expect((await logOf(automation))[1]).toEqual(["success", "tell a: success"]);
});

test("a file belongs to one chain: a listing leaves a waiting chain's files, and its retry the listing's", async () => {
  const { server, automation, add, told } = await failingOn(["a"], ["a"], {}, { every: "40m" });
  await add("b");
  await server.advance("61m");
  expect(await logOf(automation)).toEqual([
    ["partial_failure", "copy a: success", "tell a: rejected"],
    ["success", "copy b: success", "tell b: success"],
    ["success", "tell a: success"],
  ]);
  expect(told()).toEqual(["a", "b", "a"]);
});

test("a nightly transfer that meets a two-day outage finishes by itself, and sends each file once", async () => {
  const { server, remote, disk, from, out, tell, add } = await setUpFiles(["monday"]);
  const arrived: string[] = [];
  remote.on("/tell", ({ at, json }) => (at < 50 * 3600 ? 503 : arrived.push(json) && 200));
  const steps = [{ id: "copy", copy: { to: out } }, tell(), { id: "clear", delete: {} }];
  const automation = await server.apply({
    trigger: { type: "files", cron: "0 1 * * *", from },
    steps,
    retry: { after: "6h", times: 10 },
  });
  for (const name of ["tuesday", "wednesday"]) {
    await server.advance("1d");
    await add(name);
  }
  await server.advance("1d");
  expect(arrived.sort()).toEqual(["monday", "tuesday", "wednesday"]);
  expect(Object.keys(await disk.tree()).sort()).toEqual(["out/monday", "out/tuesday", "out/wednesday"]);
  expect((await automation.show()).state).toBe("active");
});

describe("a file that the chain has taken away", () => {
  async function retriedFrom(from: string, makeSteps, mode = "replan") {
    const world = await setUpFiles(["a"]);
    const automation = await world.server.apply({ trigger: daily(world.from), steps: makeSteps(world) });
    const [run] = await automation.runs();
    await automation.post(`runs/${run.id}/retry`, { from, mode });
    return { ...world, log: (await logOf(automation)).at(-1) };
  }

  test.each(["replan", "resume"])("stays for a redo that includes its move (%s)", async (mode) => {
    const steps = ({ tell, out }) => [tell(), { id: "move", move: { to: out } }];
    const { log, told, disk } = await retriedFrom("tell", steps, mode);
    expect(log).toEqual(["success", "move a: skipped", "tell a: success"]);
    expect([told(), await disk.tree()]).toEqual([["a", "a"], { "out/a": "a" }]);
  });

  test("stays for a redo that includes its delete", async () => {
    const { log } = await retriedFrom("tell", ({ tell }) => [tell(), { id: "delete", delete: {} }]);
    expect(log).toEqual(["success", "delete a: skipped", "tell a: success"]);
  });

  test("is found after the move has been edited away, and moved on if the move has a new destination", async () => {
    const { server, remote, disk, from, out } = await setUpFiles(["a"]);
    remote.on("/upload", 400, 200);
    const upload = { id: "upload", http: { url: remote.url("/upload"), file: true } };
    const apply = (...steps) => server.apply({ trigger: daily(from), steps });
    const automation = await apply({ id: "move", move: { to: out } }, upload);
    const [{ id }] = await automation.runs();
    await apply(upload);
    await automation.post(`runs/${id}/retry`);
    expect(remote.calls().map(({ text }) => text)).toEqual(["a", "a"]);
    await apply({ id: "move", move: { to: `${out}new/` } }, upload);
    await automation.post(`runs/${id}-1/retry`, { from: "move" });
    expect(await disk.tree()).toEqual({ "out/new/a": "a" });
  });
});

test("a copy that is put ahead of finished steps and fails still blocks the delete behind them", async () => {
  const { server, disk, from, out, tell, refuse } = await setUpFiles(["a"]);
  await disk.put("out/a", "other");
  refuse("a");
  const steps = [{ id: "note", set: 1 }, tell(), { id: "delete", delete: {}, needs: ["tell"] }];
  const automation = await server.apply({ trigger: daily(from), steps, retry });
  refuse();
  await server.apply({ trigger: daily(from), steps: [{ id: "copy", copy: { to: out } }, ...steps], retry });
  await server.advance("61m");
  expect((await logOf(automation)).at(-1)).toEqual([
    "failure",
    "copy a: conflict",
    "delete a: blocked",
    "tell a: blocked",
  ]);
});

test("a resume that was canceled before it began is resumed with the original files", async () => {
  const { automation, add } = await failingOn(["a"], ["a"]);
  const [{ id }] = await automation.runs();
  await add("new");
  await automation.post("pause");
  await automation.post(`runs/${id}/retry`, { mode: "resume" });
  await automation.post(`runs/${id}-1/cancel`);
  await automation.post("resume");
  await automation.post(`runs/${id}-1/retry`, { mode: "resume" });
  expect((await logOf(automation)).at(-1)).toEqual(["success", "tell a: success"]);
});

describe("after from is edited", () => {
  test("a listing's retry finds its file below the new one", async () => {
    const { server, from, tell, refuse } = await setUpFiles(["sub/a"]);
    const apply = (folder: string) =>
      server.apply({ trigger: daily(folder, { select: "new" }), steps: [tell()], retry });
    refuse("a");
    const automation = await apply(`${from}sub/`);
    await apply(from);
    await server.advance("61m");
    expect((await logOf(automation)).at(-1)).toEqual(["success", "tell sub/a: success"]);
  });

  test("a named file stays the one that was named", async () => {
    const { server, disk, from, tell, refuse, add } = await setUpFiles();
    const steps = [tell(), { id: "delete", delete: {} }];
    const automation = await server.apply({ trigger: daily(from), steps, retry });
    await add("a");
    await disk.put("other/a", "other");
    refuse("a");
    await automation.post("run", { files: ["a"] });
    refuse();
    await server.apply({ trigger: daily(`${disk.url}other/`), steps, retry });
    await server.advance("61m");
    expect(await disk.tree()).toEqual({ "other/a": "other" });
  });
});

test("a named file's version that was replaced does not come back", async () => {
  const { server, from, out, tell, refuse, add } = await setUpFiles();
  const automation = await server.apply({
    trigger: daily(from),
    steps: [tell(), { id: "move", move: { to: out } }],
    retry,
  });
  await add("a", "b");
  refuse("a", "b");
  await automation.post("run", { files: ["a", "b"] });
  await add("a");
  refuse("b");
  await server.advance("61m");
  refuse();
  await server.advance("61m");
  expect((await logOf(automation)).at(-1)).toEqual(["success", "move b: success", "tell b: success"]);
});

test("a file whose mode changed between its copy and a retry is deleted", async () => {
  const { server, disk, from, out, tell, refuse } = await setUpFiles(["a"]);
  refuse("a");
  await server.apply({
    trigger: daily(from),
    steps: [{ id: "copy", copy: { to: out } }, tell(), { id: "delete", delete: {} }],
    retry,
  });
  refuse();
  fs.chmodSync(`${disk.folder}/in/a`, 0o600);
  await server.advance("61m");
  expect(await disk.tree()).toEqual({ "out/a": "a" });
});

test("a move that is edited into a copy and a delete keeps the file that it moved", async () => {
  const { server, disk, from, out, tell, refuse } = await setUpFiles(["a"]);
  const apply = (...steps) => server.apply({ trigger: daily(from), steps, retry });
  refuse("a");
  const automation = await apply({ id: "archive", move: { to: out } }, tell());
  refuse();
  await apply({ id: "archive", copy: { to: out } }, tell(), { id: "delete", delete: {} });
  await server.advance("61m");
  expect((await logOf(automation)).at(-1)).toEqual(["success", "delete a: skipped", "tell a: success"]);
  expect(await disk.tree()).toEqual({ "out/a": "a" });
});

test("a retry leaves a file to a named run that was held, and took it later", async () => {
  const { server, remote, from, tell, add } = await setUpFiles();
  remote.on("/tell", 400, 200);
  const automation = await server.apply({ trigger: daily(from), steps: [tell()], retry });
  await automation.post("pause");
  await add("a");
  // Ahead of it, these hold it back for a second after the resume.
  for (let n = 0; n < 10; n++) await automation.post("run", { files: ["missing"] });
  await automation.post("run", { files: ["a"] });
  await server.advance("1d");
  await automation.post("resume");
  await server.advance("2h");
  expect(remote.calls()).toHaveLength(2);
});

describe("a source whose copy has gone before the retry that would delete it", () => {
  async function collected(change = (disk) => disk.remove("out/a")) {
    const { server, disk, from, out, tell, refuse, told } = await setUpFiles(["a"]);
    const definition = (to: string) => ({
      trigger: daily(from),
      steps: [{ id: "copy", copy: { to } }, tell(), { id: "delete", delete: {} }],
    });
    refuse("a");
    const automation = await server.apply(definition(out));
    refuse();
    await change(disk);
    const newest = async () => (await automation.runs()).at(-1).id;
    const command = async (name: string, body = {}) => automation.post(`runs/${await newest()}/${name}`, body);
    return { server, disk, out, told, definition, automation, command };
  }

  test("stays, is passed over by listings, and goes with force", async () => {
    const { server, disk, told, automation, command } = await collected();
    await command("retry");
    await server.advance("3d");
    expect((await logOf(automation)).at(-1)).toContain("delete a: conflict");
    expect([await disk.tree(), (await automation.show()).unresolved]).toEqual([{ "in/a": "a" }, 1]);
    await command("retry", { force: true });
    expect([await disk.tree(), told(), (await automation.show()).unresolved]).toEqual([{}, ["a", "a"], 0]);
  });

  test("is listed again once its chain is dismissed", async () => {
    const { server, disk, command } = await collected();
    await command("retry");
    await command("dismiss");
    await server.advance("25h");
    expect(await disk.tree()).toEqual({ "out/a": "a" });
  });

  test("stays too if the copy has other content of its size", async () => {
    const { disk, command } = await collected((disk) => disk.put("out/a", "b"));
    await command("retry");
    expect(await disk.tree()).toEqual({ "in/a": "a", "out/a": "b" });
  });

  test("is copied again where `to` was edited", async () => {
    const { server, disk, out, definition, command } = await collected();
    await server.apply(definition(`${out}new/`));
    await command("retry");
    expect(await disk.tree()).toEqual({ "out/new/a": "a" });
  });
});

describe("an unresolved listing", () => {
  test("is resolved once later listings have taken all its files", async () => {
    const { server, refuse, automation } = await failingOn(["a", "b"], ["a", "b"], { retry: undefined });
    const unresolved = async () => (await automation.runs()).map((run) => run.unresolved);
    refuse("b");
    await server.advance("25h");
    expect(await unresolved()).toEqual([false, true]);
    refuse();
    await server.advance("1d");
    expect([await unresolved(), (await automation.show()).health.status]).toEqual([[false, false, false], "ok"]);
  });

  test("that found no folder is resolved by the next good one, though that is empty", async () => {
    const { server, disk, from, tell } = await setUpFiles();
    await disk.remove("in");
    const automation = await server.apply({ trigger: daily(from), steps: [tell()] });
    await server.advance("25h");
    expect((await automation.show()).unresolved).toBeGreaterThan(0);
    fs.mkdirSync(new URL(from));
    await server.advance("1d");
    expect(await automation.show()).toMatchObject({ unresolved: 0, health: { status: "ok" } });
  });
});

describe("a run whose file a later listing has taken", () => {
  async function taken(names, refusedLater = []) {
    const { server, from, out, tell, told, refuse } = await setUpFiles(names);
    refuse("a");
    const automation = await server.apply({ trigger: daily(from), steps: [tell(), { id: "move", move: { to: out } }] });
    refuse(...refusedLater);
    await server.advance("25h");
    const [first, later] = await automation.runs();
    const retryFirst = async (terms) => {
      const answer = await server.request("POST", `${automation.path}/runs/${first.id}/retry`, terms);
      await server.settle();
      return answer;
    };
    return { automation, told, later, retryFirst };
  }

  test.each([{}, { mode: "resume" }, { from: "tell" }, { force: true }])(
    "is not retried into a success, though the file has not arrived (%j)",
    async (terms) => {
      const { automation, told, later, retryFirst } = await taken(["a"], ["a"]);
      const { status, json } = await retryFirst(terms);
      expect([told(), await automation.statuses()]).toEqual([
        ["a", "a"],
        ["failure", "failure"],
      ]);
      expect([status, json.error.message]).toEqual([409, expect.stringContaining(later.id)]);
    },
  );

  test("is redone for the files that are still its own", async () => {
    const { told, retryFirst } = await taken(["a", "b"]);
    expect([(await retryFirst({})).status, (await retryFirst({ from: "tell" })).status]).toEqual([409, 202]);
    expect(told().toSorted()).toEqual(["a", "a", "b", "b"]);
  });
});
