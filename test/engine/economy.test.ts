import { expect, test, vi } from "vitest";
import { setUpFiles } from "../files/world.ts";
import { setUp } from "../support/server.ts";
import { countCalls } from "./storage.ts";
import { pollOf, webhook } from "./terms.ts";

async function threeSteps() {
  const { server } = await setUp();
  const orders = await server.apply({ trigger: webhook, steps: ["a", "b", "c"].map((id) => server.step(id)) });
  return { orders, ...server.host };
}

test("a healthy run of three steps is five writes of one row", async () => {
  const { orders, table } = await threeSteps();
  const writes = countCalls(table, "put");
  await orders.deliver();
  expect(writes).toEqual({ run: 5 });
});

test("a run that may go by a recent reading of its automation costs two", async () => {
  const { orders, table, settings } = await threeSteps();
  settings.healthFreshMs = 1000;
  const reads = countCalls(table, "get");
  await orders.deliver();
  expect(reads.automation).toBe(2);
});

test("a healthy poll with nothing new is two writes", async () => {
  const { server, remote } = await setUp();
  remote.on("/feed", { json: [{ id: 1 }] });
  await server.apply({ trigger: pollOf(remote), steps: [server.step("send")] });
  const writes = countCalls(server.host.table, "put");
  await server.advance("50m");
  expect([remote.calls("/feed").length, writes]).toEqual([11, { trigger: 20 }]);
});

test("files that are worked on side by side share their writes", async () => {
  const { server, from } = await setUpFiles(Array.from({ length: 16 }, (_, n) => `file-${n}`));
  const writes = countCalls(server.host.table, "put");
  const steps = Array.from({ length: 10 }, (_, n) => ({ id: `step${n}`, set: n }));
  const automation = await server.apply({ trigger: { type: "files", every: "1h", from }, steps });
  expect(await automation.runs()).toMatchObject([{ counts: { success: 160 } }]);
  expect(writes.run).toBeLessThan(30);
});

test("a run in order by its id adds one write, of its key's line", async () => {
  const { orders, table } = await threeSteps();
  const writes = countCalls(table, "put");
  await orders.deliver({ id: 1 });
  expect(writes).toEqual({ run: 5, line: 1 });
});

test("an event costs as many rows to drain from a long line as from a short one", async () => {
  const { server } = await setUp();
  const steps = [{ id: "keep", set: "n {{ item.n }}" }];
  const orders = await server.apply({ trigger: { ...webhook, items: "body" }, order: { onFailure: "hold" }, steps });
  const spies = ["get", "getMany", "query", "put", "delete"].map((method) => vi.spyOn(server.host.table, method));
  async function rowsEach(count) {
    const [blocker] = await orders.deliver([{ id: 1 }, ...Array(count).fill({ id: 1, n: 1 })]);
    for (const spy of spies) spy.mockClear();
    await orders.post(`runs/${blocker}/dismiss`);
    return (
      (await Promise.all(spies.flatMap(({ mock }) => mock.results.map(({ value }) => value)))).flat().length / count
    );
  }
  expect(await rowsEach(200)).toBeLessThanOrEqual(await rowsEach(20));
  expect(await orders.runs({ status: "success" })).toHaveLength(220);
});
