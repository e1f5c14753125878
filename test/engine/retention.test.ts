import { expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { watchStorage } from "./storage.ts";
import { noRetries, pollOf, webhook } from "./terms.ts";

const LARGE = "x".repeat(50_000);

test("a finished chain goes 30 days after its last run, with its payloads", async () => {
  const { server, remote } = await setUp();
  const stored = watchStorage(server.host);
  remote.on("/send", 200, 200, 400, 200);
  const orders = await server.apply({
    trigger: webhook,
    steps: [server.step("send")],
    retry: { after: "24h", times: 1 },
  });
  for (const item of [{}, { LARGE }, { LARGE }]) await orders.deliver(item);
  await server.advance("719h");
  expect(await orders.runs()).toHaveLength(4);
  await server.advance("2h");
  expect(await orders.statuses()).toEqual(["failure", "success"]);
  await server.advance("1d");
  expect([await orders.runs(), await stored()]).toEqual([[], { rows: ["automation", "definition"], blobs: 0 }]);
});

test("a webhook's key is free again after retention, and a poll's never", async () => {
  const { server, remote } = await setUp();
  remote.on("/feed", { json: [{ id: 1 }] });
  const hook = await server.apply({
    id: "hook",
    trigger: { ...webhook, key: "item.id" },
    steps: [server.step("hooked")],
  });
  await server.apply({
    id: "poll",
    trigger: pollOf(remote, { every: "1d", firstPoll: "run" }),
    steps: [server.step("polled")],
  });
  for (const wait of ["29d", "2d", "0s"]) {
    await hook.deliver({ id: 1 });
    await server.advance(wait);
  }
  expect([remote.calls("/hooked").length, remote.calls("/polled").length]).toEqual([2, 1]);
});

test("a run that is retried on its last day stays with its chain", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", 400, 200);
  const orders = await server.apply({ trigger: webhook, steps: [server.step("send")] });
  const [id] = await orders.deliver();
  await server.advance("29d");
  await orders.post("pause");
  await orders.post(`runs/${id}/retry`);
  await server.advance("60d");
  await orders.post("resume");
  expect(await orders.statuses()).toEqual(["failure", "success"]);
});

test("deleting an automation removes its schedule and all its data", async () => {
  const { server, remote } = await setUp();
  const stored = watchStorage(server.host);
  remote.on("/feed", { json: [{ id: 1, LARGE }, { id: 2 }] });
  remote.on("/send", 503);
  const notify = { http: { url: remote.url("/notice") } };
  const orders = await server.apply({
    trigger: pollOf(remote, { firstPoll: "run" }),
    steps: [server.step("send", noRetries)],
    notify,
  });
  await orders.post("pause");
  await orders.post("run", { item: {} });
  const calls = remote.calls().length;
  await server.api("DELETE", orders.path);
  await server.advance("1h");
  expect([await stored(), remote.calls().length]).toEqual([{ rows: [], blobs: 0 }, calls]);
});

test("a new automation with a deleted one's id starts clean", async () => {
  const { server, remote } = await setUp();
  remote.on("/a", 503, 200);
  remote.on("/b", 503, 200);
  const definition = {
    trigger: { ...webhook, key: "item.id" },
    steps: [server.step("a", noRetries), server.step("b", { needs: [] })],
  };
  const old = await server.apply(definition);
  await old.deliver({ id: 1 });
  await server.api("DELETE", old.path);
  const fresh = await server.apply(definition);
  expect(await fresh.show()).toMatchObject({ version: 1, penalty: { points: 0 }, lastError: null });
  expect([await fresh.runs(), await fresh.history(), (await old.send({ id: 2 })).status]).toEqual([[], [], 404]);

  await fresh.deliver({ id: 1 });
  await server.advance("1h");
  expect([await fresh.statuses(), remote.calls().length]).toEqual([["success"], 4]);
});
