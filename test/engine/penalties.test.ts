import { expect, test } from "vitest";
import { START, setUp } from "../support/server.ts";
import { deliverMany, noRetries, pointsOf, pollOf, webhook } from "./terms.ts";

const minutes = (calls) => calls.map(({ at }) => at / 60);

test("a dead source is asked ever more rarely, and after 20 polls no more", async () => {
  const { server, remote } = await setUp();
  remote.on("/feed", 503);
  const orders = await server.apply({ trigger: pollOf(remote), steps: [server.step("send")] });
  await server.advance("3d");

  const gaps = minutes(remote.calls())
    .map((time, index, all) => time - all[index - 1])
    .slice(1);
  expect(gaps).toEqual([...Array(2).fill(5), ...Array(7).fill(15), ...Array(5).fill(35), ...Array(5).fill(65)]);
  expect(await orders.show()).toMatchObject({ state: "stopped", nextFireAt: null, penalty: { points: 20, level: 4 } });
  const history = await orders.history();
  expect(history.map(({ points }) => points)).toEqual(Array.from({ length: 20 }, (_, index) => index + 1));
  expect(history.at(-1)).toMatchObject({ state: "stopped", cause: expect.stringContaining("503") });
  expect(server.logged("automation.slowed")).toHaveLength(3);
  expect(server.logged("automation.stopped")).toHaveLength(1);
});

test("a source that is back loses a level with each poll, even an empty one", async () => {
  const { server, remote } = await setUp();
  remote.on("/feed", ...Array(16).fill("reset"), { json: [] });
  const orders = await server.apply({ trigger: pollOf(remote), steps: [server.step("send")] });
  await server.advance("12h");
  expect((await orders.history()).slice(15).map(({ points }) => points)).toEqual([16, 10, 3, 0]);
  expect(await orders.show()).toMatchObject({ lastError: null, penalty: { delaySeconds: 0 } });
});

test("empty polls do not excuse a destination, and a level change moves the next poll both ways", async () => {
  const { server, remote } = await setUp();
  remote.on("/feed", { json: [{ id: 1 }, { id: 2 }, { id: 3 }] });
  remote.on("/send", 503);
  const orders = await server.apply({ trigger: pollOf(remote, { firstPoll: "run" }), steps: [server.step("send")] });
  expect(Date.parse((await orders.show()).nextFireAt)).toBe(START + 5 * 60_000);
  await server.advance("23m");
  expect(await pointsOf(orders)).toBe(3);

  remote.on("/send", 200);
  await orders.post(`runs/${(await orders.runs())[0].id}/retry`);
  await server.advance("6m");
  expect(await pointsOf(orders)).toBe(0);
  expect(minutes(remote.calls("/feed"))).toEqual([0, 15, 23, 28]);
});

test("a step's attempts and operations are one point, and each failing step its own", async () => {
  const { server, remote } = await setUp();
  remote.on("/a", "reset");
  remote.on("/b", 504);
  const steps = [server.step("a", { each: "[1, 2, 3]" }), server.step("b", { needs: [] })];
  const orders = await server.apply({ trigger: webhook, steps });
  await orders.deliver();
  expect(await pointsOf(orders)).toBe(0);
  await server.advance("5m");
  expect([remote.calls().length, await pointsOf(orders)]).toEqual([16, 2]);
});

test("a request drops one level at most, and a duplicate or refused one none", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", 503);
  const orders = await server.apply({
    trigger: { ...webhook, items: "body", key: "item.n" },
    steps: [server.step("send", noRetries)],
  });
  await deliverMany(orders, 16);
  remote.on("/send", 200);

  await orders.deliver({ n: 0 });
  expect((await orders.send({ other: 1 })).status).toBe(400);
  expect(await pointsOf(orders)).toBe(16);
  await orders.deliver([{ n: 0 }, { n: 100 }, { n: 101 }, { n: 102 }]);
  expect(await pointsOf(orders)).toBe(10);
});

test("filtered data, and a run that fails without a point, both drop a level", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", ...Array(10).fill(503), 400);
  const orders = await server.apply({
    trigger: webhook,
    filter: "item.n >= 0",
    steps: [server.step("send", noRetries)],
  });
  await deliverMany(orders, 10);
  await orders.deliver({ n: -1 });
  expect(await pointsOf(orders)).toBe(3);
  await orders.deliver({ n: 1 });
  expect(await pointsOf(orders)).toBe(0);
});

test("a cron trigger earns points, keeps its appointments, and stops", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", 503);
  const report = await server.apply({
    trigger: { type: "schedule", cron: "*/10 * * * *" },
    steps: [server.step("send", noRetries)],
  });
  await server.advance("1d");
  expect(minutes(remote.calls())).toEqual(Array.from({ length: 20 }, (_, index) => 10 * (index + 1)));
  expect((await report.show()).state).toBe("stopped");
});

test("a refused poll earns no point, shows, and is reported as failing from the third time", async () => {
  const { server, remote } = await setUp();
  remote.on("/feed", 401);
  const orders = await server.apply({ trigger: pollOf(remote), steps: [server.step("send")] });
  await server.advance("15m");
  expect(await orders.show()).toMatchObject({ penalty: { points: 0 }, lastError: { kind: "rejected", step: null } });
  expect(server.logged("trigger.failing")).toHaveLength(2);
  expect(await orders.history()).toEqual([]);
});

test("penalty.on replaces the kinds that earn a point", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", 503, 500);
  const orders = await server.apply({
    trigger: webhook,
    penalty: { on: ["server"] },
    steps: [server.step("send", noRetries)],
  });
  await orders.deliver();
  expect(await pointsOf(orders)).toBe(0);
  await orders.deliver();
  expect(await pointsOf(orders)).toBe(1);
});

test("runs that fail at the same moment each earn their point once", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", 503);
  const orders = await server.apply({
    trigger: { ...webhook, items: "body" },
    steps: [server.step("send", noRetries)],
  });
  const ids = await orders.deliver(Array.from({ length: 12 }, (_, n) => ({ n })));
  expect(await pointsOf(orders)).toBe(12);
  expect((await orders.history()).map(({ run }) => run).sort()).toEqual(ids.sort());
});
