import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { watchStorage } from "../engine/storage.ts";
import { setUpFiles } from "../files/world.ts";

const range = (length: number) => Array.from({ length }, (_, n) => n);
const table = (skus: unknown[]) => `sku,name\n${skus.map((sku) => `${sku},Item ${sku}\n`).join("")}`;
const READ = { id: "rows", read: {} };
const RETRY = { after: "1h", times: 2 };

/** `stock.csv` waits in the inbox. The remote's `/up` rejects any call that holds one of `refused`. */
async function setUpImport(content: string | Buffer, name = "stock.csv") {
  const world = await setUpFiles();
  const { server, remote, disk, from, out } = world;
  await disk.put(`in/${name}`, content);
  const [refused, delivered] = [new Set<string>(), [] as string[]];
  remote.on("/up", ({ json }) => {
    const skus = [json].flat().map(({ sku }) => sku);
    if (skus.some((sku) => refused.has(sku))) return 422;
    delivered.push(...skus);
    return 200;
  });
  const up = (more = {}) => server.step("up", { each: "steps.rows.items", http: { json: "{{ element }}" }, ...more });
  const apply = (steps: unknown[], more = {}) =>
    server.apply({ trigger: { type: "files", every: "1d", from }, steps, ...more });
  return { ...world, refused, delivered, up, apply, archive: { id: "archive", move: { to: out } } };
}

const errorsOf = async (automation, run) =>
  (await automation.operations(run)).flatMap(({ error }) => error?.message ?? []);

describe("read", () => {
  test("a small file is one row and no blob, and the log shows what was read", async () => {
    const { server, up, apply } = await setUpImport(table([1, 2]));
    const stored = watchStorage(server.host);
    const stock = await apply([READ, up()]);
    const [read] = await stock.operations((await stock.runs())[0]);
    const items = [1, 2].map((n) => ({ sku: `${n}`, name: `Item ${n}` }));
    expect(read.output).toEqual({ items, count: 2 });
    expect((await stored()).blobs).toBe(0);
  });

  test("a file that is cut off sends no row, and stays", async () => {
    const whole = gzipSync(table(range(30_000)));
    const { up, apply, archive, remote, disk } = await setUpImport(whole.subarray(0, -20), "stock.csv.gz");
    const stock = await apply([READ, up({ batch: 100 }), archive]);
    expect(await errorsOf(stock, (await stock.runs())[0])).toEqual([
      expect.stringMatching(/^stock.csv.gz is .*cut off/),
    ]);
    expect([remote.calls(), Object.keys(await disk.tree())]).toEqual([[], ["in/stock.csv.gz"]]);
  });

  test("from names another file, with data choosing only a path below its folder", async () => {
    const { server, remote, from, up } = await setUpImport("<a><b><sku>7</sku></b></a>", "7.xml");
    const read = { from: `${from}{{ item.name }}.xml`, items: "body.a.b" };
    const hook = await server.apply({ trigger: { type: "webhook" }, steps: [{ id: "rows", read }, up()] });
    for (const name of ["7", "8", "../in/7"]) await hook.deliver({ name });
    const kinds = (await hook.runs()).map(async (run) => (await hook.operations(run))[0].error?.kind);
    expect(await Promise.all(kinds)).toEqual([undefined, "not_found", "invalid"]);
    expect(remote.calls().map(({ json }) => json)).toEqual([{ sku: "7" }]);
  });

  test("an expression reads a list of usual size, and only the count of a larger one", async () => {
    const wide = range(34).map((n) => JSON.stringify({ n, text: "x".repeat(2 ** 20) }));
    const { apply, disk } = await setUpImport(wide.join("\n"), "large.jsonl");
    await disk.put("in/small.jsonl", '{"n":1}\n{"n":2}');
    const count = { id: "count", set: "{{ steps.rows.count }}" };
    const stock = await apply([READ, count, { id: "sum", set: "{{ $sum(steps.rows.items.n) }}" }]);
    const log = (await stock.operations((await stock.runs())[0])).filter(({ step }) => step !== "rows");
    expect(log.map(({ output, error }) => error?.message ?? output)).toEqual([
      34,
      expect.stringContaining("The 34 rows of rows are more than the limit of 32 MiB"),
      2,
      3,
    ]);
  });

  test("a list's pages go when its chain does", async () => {
    const { server, up, apply, archive } = await setUpImport(table(range(3000)));
    const stored = watchStorage(server.host);
    await apply([READ, up({ batch: 1000 }), archive]);
    expect((await stored()).blobs).toBeGreaterThan(0);
    await server.advance("31d");
    expect((await stored()).blobs).toBe(0);
  });
});

describe("a bad row", () => {
  test("holds up no other, names its line, and is reported by finally", async () => {
    const content = "Stock list\n\nsku,name\n1,Oil\n2,Salt\n3,Flour,white\nx,Rice\n5,Tea\n";
    const { server, remote, refused, delivered, up, apply, archive, disk } = await setUpImport(content);
    refused.add("2");
    const report = server.step("report", { http: { json: "{{ run.failures }}" } });
    await apply([READ, up({ where: "$number(element.sku) > 0" }), archive], { finally: [report] });
    expect(delivered).toEqual(["1", "5"]);
    expect(remote.calls("/report")[0].json).toMatchObject([
      {
        file: "stock.csv",
        line: 5,
        element: { sku: "2" },
        error: { message: expect.stringMatching(/^Line 5: .*422/) },
      },
      { line: 6, error: { message: "Line 6 of the table has 3 cells and the header has 2" } },
      { line: 7, element: { sku: "x" }, error: { message: expect.stringMatching(/^Line 7: the expression/) } },
    ]);
    expect(Object.keys(await disk.tree())).toEqual(["in/stock.csv"]);
  });

  test("that cannot be read is kept out of its batch, and fails a write", async () => {
    const { remote, up, apply, out } = await setUpImport("sku,name\n1,Oil\n2,Salt,fine\n3,Tea\n");
    const save = { id: "save", needs: ["rows"], write: { to: `${out}all.csv`, csv: "{{ steps.rows.items }}" } };
    const stock = await apply([READ, up({ batch: 5 }), save]);
    expect(remote.calls().map(({ json }) => json.map(({ sku }) => sku))).toEqual([["1", "3"]]);
    expect(await errorsOf(stock, (await stock.runs())[0])).toEqual([
      expect.stringMatching(/^Line 3 /),
      expect.stringMatching(/cannot be read: line 3 /),
    ]);
  });
});

describe("a retry", () => {
  const ALL = range(2500).map(String);

  test.each(["replan", "resume"])(
    "by %s sends only the failed batch, under its key, and copies no row",
    async (mode) => {
      const { server, remote, refused, delivered, up, apply, archive, disk } = await setUpImport(table(ALL));
      refused.add("1234");
      const stock = await apply([READ, up({ batch: 10 }), archive], { retry: { ...RETRY, mode } });
      expect(await errorsOf(stock, (await stock.runs())[0])).toEqual([expect.stringMatching(/^Lines 1232 to 1241: /)]);
      const [put, texts] = [server.host.blobs.put.bind(server.host.blobs), []];
      server.host.blobs.put = (name, text) => texts.push(text) && put(name, text);
      await server.advance("1h");
      refused.clear();
      await server.advance("1h");

      expect(delivered.toSorted()).toEqual(ALL.toSorted());
      const keys = remote
        .calls()
        .flatMap(({ json, headers }) => (json[0].sku === "1230" ? headers["idempotency-key"] : []));
      expect([keys.length, new Set(keys).size]).toEqual([3, 1]);
      expect(texts.filter((text) => text.includes("Item 2000"))).toEqual([]);
      const last = (await stock.runs()).at(-1);
      expect((await stock.operations(last)).map(({ step, element }) => `${step} ${element}`)).toEqual([
        "up 123",
        "archive null",
      ]);
      expect(Object.keys(await disk.tree())).toEqual(["out/stock.csv"]);
    },
  );

  test("after edits to batch and where sends each wanted row once, equal rows too", async () => {
    const skus = [...ALL, "7", "1234"];
    const { server, refused, delivered, up, apply } = await setUpImport(table(skus));
    refused.add("1234").add("30");
    await apply([READ, up({ batch: 20, where: "element.sku != '99'" })], { retry: RETRY });
    await apply([READ, up()], { retry: RETRY });
    await server.advance("1h");
    expect(delivered.toSorted()).toEqual(skus.filter((sku) => !refused.has(sku)).sort());
    refused.delete("1234");
    const stock = await apply([READ, up({ batch: 3, where: "element.sku != '30'" })], { retry: RETRY });
    await server.advance("1h");
    expect(delivered.toSorted()).toEqual(skus.filter((sku) => sku !== "30").sort());
    expect(await stock.statuses()).toEqual(["partial_failure", "partial_failure", "success"]);
  });

  test.each([
    ["the chain has moved", ({ out }) => ({ id: "away", move: { to: out } })],
    ["the chain has deleted", () => ({ id: "away", delete: {} })],
    ["somebody else has removed", () => ({ id: "away", set: 1 })],
  ])("delivers the rows of a file that %s", async (_, away) => {
    const world = await setUpImport(table([1, 2]));
    const { server, refused, delivered, up, apply, disk } = world;
    refused.add("1").add("2");
    const stock = await apply([READ, up({ continueOnError: true }), away(world)], { retry: RETRY });
    if ("in/stock.csv" in (await disk.tree())) await disk.remove("in/stock.csv");
    refused.clear();
    await server.advance("1h");
    expect([delivered, await stock.statuses()]).toEqual([
      ["1", "2"],
      ["partial_failure", "success"],
    ]);
  });

  test("reads the file again if the reading was edited and no row has been delivered", async () => {
    const { server, refused, delivered, up, apply } = await setUpImport("sku,name\nold,title\nsku,name\n1,Oil\n");
    refused.add("old");
    await apply([READ, up({ batch: 5 })], { retry: RETRY });
    await apply([{ id: "rows", read: { skip: 2 } }, up({ batch: 5 })], { retry: RETRY });
    await server.advance("1h");
    expect(delivered).toEqual(["1"]);
  });
});

test("a half imported file is not started over by later listings, but its corrected upload is a new file", async () => {
  const { server, refused, delivered, up, apply, archive, disk } = await setUpImport(table([1, "bad", 3]));
  refused.add("bad");
  const stock = await apply([READ, up(), archive]);
  await server.advance("3d");
  expect([delivered, (await stock.show()).unresolved]).toEqual([["1", "3"], 1]);
  await disk.put("in/stock.csv", table([2]));
  await server.advance("1d");
  expect(delivered).toEqual(["1", "3", "2"]);
});

describe("a half imported file that another upload replaces", () => {
  /** Row 2 of the first upload has been refused, and would be taken now. */
  async function replaced(trigger, mode = "replan") {
    const world = await setUpImport("");
    const { server, refused, up, apply, archive, disk, from } = world;
    await disk.remove("in/stock.csv");
    const stock = await apply([READ, up(), archive], {
      trigger: { ...trigger, from },
      retry: { after: "3h", times: 2, mode },
    });
    refused.add("2");
    await disk.put("in/stock.csv", table([1, 2, 3]));
    await (trigger.every ? stock.post("run") : server.advance("2m"));
    refused.clear();
    await disk.put("in/stock.csv", table([10, 11]));
    await server.advance("8h");
    return { ...world, stock, open: (await stock.runs()).filter(({ unresolved }) => unresolved) };
  }

  test.each([
    ["its retry", { type: "files", every: "1d" }, "replan"],
    ["a later listing", { type: "files", every: "1h" }, "replan"],
    ["a later listing", { type: "files", every: "1h" }, "resume"],
    ["an event", { type: "file-event" }, "replan"],
  ])("keeps its unsent rows in sight when %s takes the new one (%j, %s)", async (_, trigger, mode) => {
    const { stock, open, delivered, disk } = await replaced(trigger, mode);
    expect([delivered, await disk.tree()]).toEqual([["1", "3", "10", "11"], { "out/stock.csv": table([10, 11]) }]);
    expect(open).toHaveLength(1);
    expect(await errorsOf(stock, open[0])).toEqual([expect.stringMatching(/replaced.*dismiss.*force/)]);
    await stock.post(`runs/${open[0].id}/retry`, { force: true });
    expect(delivered).toEqual(["1", "3", "10", "11", "2"]);
    expect(await disk.tree()).toEqual({ "out/stock.csv": table([10, 11]) });
  });
});

test("a file of which no row got through is taken by the next listing", async () => {
  const { server, refused, delivered, up, apply, archive } = await setUpImport(table([1]));
  refused.add("1");
  const stock = await apply([READ, up(), archive]);
  refused.clear();
  await server.advance("1d");
  expect([delivered, (await stock.show()).unresolved]).toEqual([["1"], 0]);
});

test("after a crash an import goes on with the call that was cut off", async () => {
  const { server, remote, up, from } = await setUpImport(table(range(3000)));
  remote.on("/up", ...range(150).map(() => 200), "hang", 200);
  await server.api("PUT", "/automations/test", {
    id: "test",
    trigger: { type: "files", every: "1d", from },
    steps: [READ, up({ batch: 10 })],
  });
  await remote.received("/up", 151);
  await server.restart();
  await server.settle();
  const firsts = remote.calls().map(({ json }) => json[0].sku / 10);
  expect(firsts).toEqual([...range(151), ...range(300).slice(150)]);
});

describe("an import that meets an edit", () => {
  test("sends what an edited reading finds, though a row has arrived", async () => {
    const { server, refused, delivered, up, apply } = await setUpImport("sku,name\nold,title\nsku,name\n1,Oil\n");
    refused.add("sku").add("1");
    await apply([READ, up({ where: "element.sku != '1'" })], { retry: RETRY });
    refused.delete("1");
    await apply([{ id: "rows", read: { skip: 2 } }, up()], { retry: RETRY });
    await server.advance("1h");
    expect(delivered).toEqual(["old", "1"]);
  });

  test("stays unresolved if its file has gone and is to be read another way", async () => {
    const { server, refused, up, apply, disk } = await setUpImport(table([1]));
    refused.add("1");
    await apply([READ, up()], { retry: RETRY });
    await disk.remove("in/stock.csv");
    const stock = await apply([{ id: "rows", read: { format: "csv" } }, up()], { retry: RETRY });
    await server.advance("3h");
    expect(await stock.statuses()).toEqual(["partial_failure", "failure", "failure"]);
  });

  test("finishes a file that is no longer matched", async () => {
    const { server, refused, delivered, up, apply, from } = await setUpImport(table([1, 2]));
    refused.add("2");
    await apply([READ, up()], { retry: RETRY });
    refused.clear();
    await apply([READ, up()], { retry: RETRY, trigger: { type: "files", every: "1d", from, match: "*.xlsx" } });
    await server.advance("1h");
    expect(delivered).toEqual(["1", "2"]);
  });
});

test("a file whose only batch got no answer is not started over", async () => {
  const { server, remote, up, apply, archive } = await setUpImport(table([1, 2]));
  remote.on("/up", "reset", 200);
  const stock = await apply([READ, up({ batch: 5, retry: { delays: [] } }), archive]);
  await server.advance("2d");
  expect([remote.calls().length, (await stock.show()).unresolved]).toEqual([1, 1]);
});

test("a file that lacks the column which where reads is refused, and stays", async () => {
  const { up, apply, archive, disk } = await setUpImport("Article,name\n1,Oil\n");
  const stock = await apply([READ, up({ where: "element.sku != ''" }), archive]);
  expect(await errorsOf(stock, (await stock.runs())[0])).toEqual([
    expect.stringContaining("the rows have Article, name"),
  ]);
  expect(Object.keys(await disk.tree())).toEqual(["in/stock.csv"]);
});
