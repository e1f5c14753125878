import { describe, expect, test } from "vitest";
import { wakeLine } from "../../shared/engine/admission/kinds.ts";
import { headsOf } from "../../shared/engine/admission/line.ts";
import { requireAutomation } from "../../shared/engine/automations/record.ts";
import { DAY } from "../../shared/values/duration.ts";
import { START, setUp } from "../support/server.ts";
import { ledgerAt, noRetries, pollOf, range, webhook } from "./terms.ts";

const batches = { ...webhook, items: "body" };
const events = (count, from = 0) => range(count).map((n) => ({ n: from + n }));
const numbers = ({ entries }) => entries.map(({ n }) => n).sort((a, b) => a - b);

describe("a resume", () => {
  async function holding(held, step = {}) {
    const { server, remote } = await setUp();
    const crm = ledgerAt(remote, "/crm");
    const orders = await server.apply({ trigger: batches, steps: [server.step("crm", step)] });
    await orders.post("pause");
    await orders.deliver(held);
    return { server, remote, crm, orders };
  }

  test.each([noRetries, {}])("into a dead destination fails the oldest 40 at most, with %j", async (step) => {
    const { server, remote, crm, orders } = await holding(events(100), step);
    crm.refuse = () => 503;
    await orders.post("resume");
    await server.advance("1h");
    const { state, held, unresolved } = await orders.show();
    expect([state, held + unresolved, unresolved <= 40]).toEqual(["stopped", 100, true]);
    expect(Math.max(...remote.calls().map(({ json }) => json.n))).toBe(unresolved - 1);
  });

  test("gets no credit from a retry that the filter discards", async () => {
    const { server, remote } = await setUp();
    ledgerAt(remote, "/crm").refuse = () => 503;
    const orders = await server.apply({
      trigger: batches,
      filter: "item.n > 0",
      steps: [server.step("crm", noRetries)],
    });
    await orders.post("pause");
    const [unwanted] = await orders.deliver(events(6));
    await orders.post(`runs/${unwanted}/cancel`);
    await orders.post("resume");
    await orders.post(`runs/${unwanted}/retry`);
    expect([(await orders.run(`${unwanted}-1`)).status, (await orders.show()).penalty.points]).toEqual(["filtered", 5]);
  });

  test("starts with 20, speeds up, and puts a new event behind the held ones", async () => {
    const { server, remote, crm, orders } = await holding(events(200));
    await orders.post("resume");
    expect(numbers(crm)).toEqual(range(20));
    await orders.deliver(events(1, 200));
    expect((await orders.show()).health.status).toBe("releasing");
    await server.advance("10s");
    expect(numbers(crm)).toEqual(range(201));
    expect(remote.calls().find(({ json }) => json.n === 200).at).toBe(remote.calls().at(-1).at);
    expect((await orders.show()).health.status).toBe("ok");
  });

  test("passes on no wake-up that comes before its next tick", async () => {
    const { server, crm, orders } = await holding(events(10));
    const { host } = server;
    const { incarnation } = await requireAutomation(host, orders.id);
    const key = { partition: `line#${incarnation}`, sort: "held" };
    await orders.post("resume");
    await headsOf().update(host, key, (head) => ({ ...head, wakeAt: host.clock.now() + 500 }));
    const before = await host.table.get(key);
    await wakeLine(host, key);
    expect([await host.table.get(key), numbers(crm)]).toEqual([before, range(10)]);
  });

  test("is not held up by events that queue behind one of their key", async () => {
    const sameKey = events(50).map((event) => ({ ...event, id: 1 }));
    const { server, crm, orders } = await holding([...sameKey, ...events(5, 50)]);
    crm.refuse = ({ n }) => n === 0 && { status: 429, headers: { "retry-after": "600" } };
    await orders.post("resume");
    await server.advance("1m");
    expect(numbers(crm)).toEqual([50, 51, 52, 53, 54]);
    crm.refuse = () => false;
    await server.advance("11m");
    expect(crm.entries.slice(5)).toEqual(sameKey);
  });
});

describe("a trial", () => {
  /** Stopped by its step at second 0, with a trial every hour. `fill` makes it fail 20 times. */
  async function stopped(triggerOf, fill, more = {}) {
    const { server, remote } = await setUp();
    const crm = ledgerAt(remote, "/crm");
    crm.refuse = () => 503;
    remote.on("/feed", { json: [] });
    const steps = [server.step("crm", noRetries)];
    const orders = await server.apply({ trigger: triggerOf(remote), steps, penalty: { autoResume: "1h" }, ...more });
    await fill(orders, remote);
    expect((await orders.show()).state).toBe("stopped");
    const before = remote.calls("/crm").length;
    return { server, remote, crm, orders, tried: () => remote.calls("/crm").slice(before) };
  }
  const byWebhook = (more) =>
    stopped(
      () => batches,
      (orders) => orders.deliver(events(20, 100)),
      more,
    );
  const byHand = async (orders) => {
    for (const _ of range(20)) await orders.post("run");
  };
  const feedOf = (items) => ({ json: items.map((item) => ({ id: item.n, ...item })) });

  test("is one held run in each period, not a filtered one, and a good one releases the rest", async () => {
    const { server, crm, orders, tried } = await byWebhook({ filter: "item.n != 0" });
    await orders.deliver(events(6));
    await server.advance("150m");
    expect(tried().map(({ at, json }) => [Math.floor(at / 3600), json.n])).toEqual([
      [1, 1],
      [2, 2],
    ]);
    crm.refuse = () => false;
    await server.advance("40m");
    expect(numbers(crm)).toEqual([3, 4, 5]);
    expect((await orders.history()).find(({ state }, at) => at >= 20 && state === "active").points).toBe(15);
  });

  test("passes over a held run that is not first of its key", async () => {
    const { server, crm, orders } = await stopped(
      () => batches,
      (orders) => orders.deliver(events(20).map(({ n }) => ({ id: n, n }))),
      { order: { onFailure: "hold" } },
    );
    await orders.deliver([
      { id: 0, n: 50 },
      { id: 99, n: 51 },
    ]);
    crm.refuse = () => false;
    await server.advance("61m");
    expect([numbers(crm), (await orders.show()).state]).toEqual([[51], "active"]);
  });

  test.each([{}, { id: 1 }])("with nothing held is the next event alone, with %j", async (key) => {
    const { server, orders, tried } = await byWebhook({});
    await server.advance("90m");
    await orders.deliver(events(5).map((event) => ({ ...event, ...key })));
    await server.advance("1m");
    expect([tried().length, await orders.show()]).toMatchObject([1, { state: "stopped", held: 4 }]);
  });

  test("or the next run retry", async () => {
    const { server, crm, orders } = await byWebhook({ retry: { after: "90m", times: 1 } });
    crm.refuse = () => false;
    await server.advance("92m");
    expect([crm.entries.length, (await orders.show()).state]).toEqual([20, "active"]);
  });

  test("of a poll whose step failed is a firing: an empty one proves nothing, and its other runs are held", async () => {
    const { server, remote, crm, orders, tried } = await stopped(pollOf, async (orders, remote) => {
      remote.on("/feed", feedOf(events(20, 100)));
      await orders.post("run");
    });
    await server.advance("61m");
    expect((await orders.show()).state).toBe("stopped");
    remote.on("/feed", feedOf(events(4)));
    await server.advance("1h");
    expect([tried().length, await orders.show()]).toMatchObject([1, { state: "stopped", held: 3 }]);
    crm.refuse = () => false;
    await server.advance("1h");
    expect([numbers(crm), (await orders.show()).state]).toEqual([[1, 2, 3], "active"]);
  });

  test("of a poll whose source failed is a poll, though it finds nothing", async () => {
    const { server, remote, orders } = await stopped(pollOf, (orders, remote) => {
      remote.on("/feed", 503);
      return byHand(orders);
    });
    await server.advance("61m");
    expect([remote.calls("/feed").length, (await orders.show()).state]).toEqual([22, "stopped"]);
    remote.on("/feed", { json: [] });
    await server.advance("1h");
    expect(await orders.show()).toMatchObject({ state: "active", penalty: { points: 15 } });
  });

  test("of a cron schedule comes at its next time", async () => {
    const { server, crm, orders, tried } = await stopped(() => ({ type: "schedule", cron: "0 6 * * *" }), byHand);
    crm.refuse = () => false;
    await server.advance("7h");
    expect(tried().map(({ at }) => Math.floor(at / 3600))).toEqual([6]);
    expect(await orders.show()).toMatchObject({ state: "active", penalty: { points: 15 } });
  });
});

describe("a rate", () => {
  const limited = (server, id, limit) =>
    server.apply({ id, trigger: batches, steps: [server.step("crm", { rate: { limit, group: "crm" } })] });
  const times = (remote) => remote.calls("/crm").map(({ at }) => at);

  test("lets a backlog drain at its full speed, and no faster", async () => {
    const { server, remote } = await setUp();
    await (await limited(server, "orders", "20/m")).deliver(events(80));
    await server.advance("185s");
    const at = times(remote);
    expect(at).toHaveLength(80);
    for (let n = 20; n < at.length; n++) expect(at[n] - at[n - 20]).toBeGreaterThanOrEqual(60);
  });

  test("gives back the turns of a backlog that is deleted", async () => {
    const { server, remote } = await setUp();
    await (await limited(server, "orders", "10/m")).deliver(events(60));
    await server.api("DELETE", "/automations/orders");
    await (await limited(server, "refunds", "10/m")).deliver([{ n: "next" }]);
    await server.advance("2m");
    expect(remote.calls().slice(10)).toMatchObject([{ json: { n: "next" } }]);
  });

  test("holds for every limit of a group", async () => {
    const { server, remote } = await setUp();
    const both = [await limited(server, "orders", "5/m"), await limited(server, "refunds", "5/2m")];
    for (const automation of both) await automation.deliver(events(10));
    await server.advance("10m");
    const at = times(remote);
    expect(at).toHaveLength(20);
    for (let n = 5; n < at.length; n++) expect(at[n] - at[n - 5]).toBeGreaterThanOrEqual(120);
  });
});

describe("after the clock has been 30 days ahead", () => {
  async function setBack(stepSettings, more, reply, count = 1) {
    const { server, remote } = await setUp({ now: START + 30 * DAY });
    const crm = ledgerAt(remote, "/crm");
    crm.refuse = () => reply;
    const orders = await server.apply({ trigger: batches, steps: [server.step("crm", stepSettings)], ...more });
    await orders.deliver(events(count));
    await server.close(0);
    await server.start(START);
    crm.refuse = () => false;
    return { server, crm, orders };
  }

  test("a rate lets new and waiting calls through within its period", async () => {
    const { server, crm, orders } = await setBack({ rate: { limit: "2/m" } }, {}, false, 5);
    await orders.deliver(events(1, 5));
    await server.advance("5m");
    expect(numbers(crm)).toEqual(range(6));
  });

  test("a step's retry comes", async () => {
    const { server, crm } = await setBack({}, {}, 503);
    await server.advance("5m");
    expect(numbers(crm)).toEqual([0]);
  });

  test("a run's retry comes", async () => {
    const { server, crm } = await setBack({}, { retry: { after: "1h", times: 1 } }, 400);
    await server.advance("65m");
    expect(numbers(crm)).toEqual([0]);
  });
});
