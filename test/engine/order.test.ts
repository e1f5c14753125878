import { describe, expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { ledgerAt, noRetries, range, webhook } from "./terms.ts";

/** Steps `a` and `b` each post the event's `n` to a ledger. */
async function tickets(more = {}) {
  const { server, remote } = await setUp();
  const [a, b] = [ledgerAt(remote, "/a"), ledgerAt(remote, "/b")];
  const steps = ["a", "b"].map((id) => server.step(id, { http: { json: "{{ item.n }}" } }));
  const definition = { trigger: webhook, steps, ...more };
  const automation = await server.apply(definition);
  const event = async (n, fields = {}) => (await automation.deliver({ id: 1, n, ...fields }))[0];
  const retry = async (id, body = {}) => {
    const answer = await server.request("POST", `${automation.path}/runs/${id}/retry`, body);
    await server.settle();
    return answer;
  };
  return { server, remote, automation, definition, a, b, event, retry };
}

const only = (refused, status) => (n) => n === refused && status;

describe("what an event is about", () => {
  test.each([
    ["7", '"7"', true],
    ["8202522731445525542", '"8202522731445525542"', true],
    ["8202522731445525542", "8202522731445525543", false],
    ['"07"', "7", false],
    ["0", "0", true],
    ["null", "null", false],
    ['{"a":1}', '{"a":1}', false],
  ])("ids %s and %s are one thing: %s", async (first, second, isSame) => {
    const { server, automation, a } = await tickets();
    a.refuse = only(1, 503);
    for (const [n, id] of [first, second].entries()) {
      const request = { method: "POST", headers: { "content-type": "application/json" } };
      await fetch(automation.webhookUrl, { ...request, body: `{"id":${id},"n":${n + 1}}` });
      await server.settle();
    }
    a.refuse = () => false;
    await server.advance("1m");
    expect(a.entries).toEqual(isSame ? [1, 2] : [2, 1]);
  });

  test("the items of one request go in their order, and another key does not wait", async () => {
    const { server, automation, a, b } = await tickets({ trigger: { ...webhook, items: "body" } });
    a.refuse = only(0, 503);
    const [first, second] = await automation.deliver([...range(30).map((n) => ({ id: 1, n })), { id: 2, n: 99 }]);
    expect(await automation.run(second)).toMatchObject({ status: "queued", behind: first });
    a.refuse = () => false;
    await server.advance("1m");
    expect(b.entries).toEqual([99, ...range(30)]);
  });
});

describe("a chain's place", () => {
  test("lasts through a run retry, a restart, a pause and an edit, and the next starts on the new definition", async () => {
    const { server, automation, definition, a, b, event } = await tickets({ retry: { after: "1h", times: 1 } });
    a.refuse = only(1, 400);
    await event(1);
    await event(2);
    await server.restart();
    await automation.post("pause");
    await event(3);
    await server.apply({ ...definition, steps: definition.steps.slice(0, 1) });
    a.refuse = () => false;
    await server.advance("2h");
    await automation.post("resume");
    await server.advance("1m");
    expect([a.entries, b.entries]).toEqual([[1, 2, 3], []]);
  });

  test.each([
    ["retry", [1, 2]],
    ["dismiss", [2]],
  ])("is kept under onFailure: hold until a %s", async (command, expected) => {
    const { server, automation, a, b, event } = await tickets({ order: { onFailure: "hold" } });
    a.refuse = only(1, 400);
    const [first, second] = [await event(1), await event(2)];
    await server.advance("40d");
    expect(await automation.run(second)).toMatchObject({ status: "queued", behind: first });
    a.refuse = () => false;
    await automation.post(`runs/${first}/${command}`);
    expect(b.entries).toEqual(expected);
  });

  test("is given up by a cancel, in front or in the middle", async () => {
    const { automation, a, b, event } = await tickets();
    a.refuse = only(1, 503);
    const ids = [await event(1), await event(2), await event(3)];
    await automation.post(`runs/${ids[1]}/cancel`);
    await automation.post(`runs/${ids[0]}/cancel`);
    expect(b.entries).toEqual([3]);
  });

  test("is taken again by retries in their first order, whatever the order of asking", async () => {
    const { server, a, b, event, retry } = await tickets();
    a.refuse = (n) => (n === 4 ? 429 : 400);
    const ids = [await event(1), await event(2), await event(3)];
    await event(4);
    await event(5);
    for (const id of ids.toReversed()) expect((await retry(id)).status).toBe(202);
    a.refuse = (n) => n === 4 && 400;
    await server.advance("1m");
    expect(b.entries).toEqual([1, 2, 3, 5]);
  });
});

describe("a failed chain is overtaken", () => {
  test("by a later success, for as long as it is unresolved, unless it is forced", async () => {
    const { server, a, b, event, retry } = await tickets();
    a.refuse = only(1, 400);
    const [first, second] = [await event(1), await event(2)];
    a.refuse = () => false;
    await server.advance("70d");
    expect(await retry(first)).toMatchObject({ status: 409, text: expect.stringContaining(second) });
    await retry(first, { force: true });
    expect(b.entries).toEqual([2, 1]);
  });

  test("by a later failure that has done a step which it has yet to do", async () => {
    const { a, b, event, retry } = await tickets();
    [a.refuse, b.refuse] = [only(1, 400), () => 400];
    const [first] = [await event(1), await event(2)];
    a.refuse = b.refuse = () => false;
    expect((await retry(first)).status).toBe(409);
    expect([a.entries, b.entries]).toEqual([[2], []]);
  });

  test("not by one that has done only what it has done too", async () => {
    const { server, automation, a, b, event } = await tickets();
    b.refuse = () => 400;
    for (const n of [1, 2, 3]) await event(n);
    b.refuse = () => false;
    await automation.post("retry");
    await server.advance("1m");
    expect([a.entries, b.entries]).toEqual([range(4).slice(1), range(4).slice(1)]);
  });

  test("nor by one that the filter discards", async () => {
    const { a, b, event, retry } = await tickets({ filter: "item.n = 1" });
    a.refuse = () => 400;
    const [first] = [await event(1), await event(2)];
    a.refuse = () => false;
    await retry(first);
    expect(b.entries).toEqual([1]);
  });

  test("while its retry waits behind the later one, which then succeeds", async () => {
    const { server, automation, a, b, event, retry } = await tickets();
    a.refuse = (n) => (n === 1 ? 400 : 503);
    const [first] = [await event(1), await event(2)];
    await retry(first);
    a.refuse = () => false;
    await server.advance("1m");
    expect(b.entries).toEqual([2]);
    expect(await automation.show()).toMatchObject({ unresolved: 1 });
  });
});

describe("where only the latest counts", () => {
  const latest = { order: { latest: "item.v" } };

  test("equal versions all run, an older one does not, and a queued one gives way", async () => {
    const { server, automation, a, b, event } = await tickets(latest);
    a.refuse = only(1, 503);
    for (const [n, v] of [9, 9, 10, 10, "10.0", 2].entries()) await event(n + 1, { v });
    a.refuse = () => false;
    await server.advance("1m");
    expect(b.entries).toEqual([1, 3, 4, 5]);
    expect((await automation.runs({ status: "superseded" })).length).toBe(2);
  });

  test.each([
    ["2027-03-01T10:00:00+02:00", "2027-03-01T09:00:00Z"],
    ["2027-03-01T09:00:00.000001Z", "2027-03-01T09:00:00.000002Z"],
    ["8202522731445525542", "8202522731445525543"],
  ])("%s is older than %s", async (older, newer) => {
    const { b, event } = await tickets(latest);
    await event(1, { v: newer });
    await event(2, { v: older });
    expect(b.entries).toEqual([1]);
  });

  test("a newer event that the filter discards supersedes nothing", async () => {
    const { automation, a, b, event, retry } = await tickets({ ...latest, filter: "item.v < 5" });
    a.refuse = only(1, 400);
    const first = await event(1, { v: 1 });
    await event(2, { v: 9 });
    expect(await automation.show()).toMatchObject({ unresolved: 1 });
    a.refuse = () => false;
    await retry(first);
    await event(3, { v: 2 });
    expect(b.entries).toEqual([1, 3]);
  });

  test.each([{}, { retry: { after: "1h", times: 1 } }])("a newer event ends a failed chain, with %j", async (more) => {
    const { server, automation, a, b, event } = await tickets({ ...latest, ...more });
    a.refuse = only(1, 400);
    const [first, second] = [await event(1, { v: 1 }), await event(2, { v: 2 })];
    a.refuse = () => false;
    await server.advance("2h");
    expect(b.entries).toEqual([2]);
    expect((await automation.run(first)).resolution).toMatchObject({ by: "superseded", run: second });
    expect((await automation.show()).health.status).toBe("ok");
  });

  test("of the events held in a pause, the newest alone runs", async () => {
    const { server, automation, b, event } = await tickets(latest);
    await automation.post("pause");
    for (const v of [1, 3, 2]) await event(v, { v });
    expect(await automation.show()).toMatchObject({ held: 1 });
    await automation.post("resume");
    await server.advance("1m");
    expect(b.entries).toEqual([3]);
  });
});

test.each([true, false])(
  "failed events that are retried before a resume go ahead of the held (a minute before: %s)",
  async (gap) => {
    const { server, remote } = await setUp();
    const crm = ledgerAt(remote, "/crm");
    crm.refuse = () => 503;
    const orders = await server.apply({ trigger: webhook, steps: [server.step("crm", noRetries)] });
    for (const n of range(45)) await orders.deliver({ id: n % 3, n });
    expect(await orders.show()).toMatchObject({ state: "stopped", unresolved: 20, held: 25 });

    crm.refuse = () => undefined;
    await server.api("POST", `${orders.path}/retry`, {});
    if (gap) await server.advance("1m");
    await server.api("POST", `${orders.path}/resume`);
    await server.advance("10m");
    for (const id of range(3))
      expect(crm.entries.filter((entry) => entry.id === id).map(({ n }) => n)).toEqual(
        range(15).map((n) => 3 * n + id),
      );
    expect(await orders.show()).toMatchObject({ unresolved: 0, held: 0 });
  },
);

test.each([
  ["queued behind a step's retry", 503, false],
  ["queued behind a run retry", 400, false],
  ["held", 503, true],
])("an order.latest that is added compares the events that are %s", async (_, status, pauses) => {
  const { server, automation, definition, a, b, event } = await tickets({ retry: { after: "1h", times: 1 } });
  a.refuse = () => status;
  if (pauses) await automation.post("pause");
  for (const n of [3, 1, 4, 2]) await event(n);
  await server.apply({ ...definition, order: { latest: "item.n" } });
  a.refuse = () => false;
  if (pauses) await automation.post("resume");
  await server.advance("2h");
  await event(3);
  expect([b.entries, (await automation.show()).health.status]).toEqual([[3, 4], "ok"]);
});

describe("after order.by is edited", () => {
  async function edited(order, more = {}) {
    const { server, remote } = await setUp();
    const crm = ledgerAt(remote, "/crm");
    const definition = { trigger: webhook, steps: [server.step("crm")], ...more };
    const orders = await server.apply({ ...definition, order });
    const send = async (state) => (await orders.deliver({ id: 1, number: "A", state }))[0];
    const edit = () => server.apply({ ...definition, order: { by: "item.number" } });
    return { server, crm, orders, send, edit, states: () => crm.entries.map(({ state }) => state) };
  }

  test("the events that waited under the old key do not land on a later one", async () => {
    const { server, crm, orders, send, edit, states } = await edited({}, { retry: { after: "1h", times: 1 } });
    crm.refuse = () => 400;
    await send("open");
    await send("paid");
    crm.refuse = () => undefined;
    await edit();
    await send("shipped");
    await server.advance("2h");
    expect([states(), (await orders.show()).unresolved]).toEqual([["shipped"], 2]);
  });

  test("they go on in their order if nothing has passed them", async () => {
    const { server, crm, send, edit, states } = await edited({});
    crm.refuse = () => 503;
    await send("open");
    await send("paid");
    crm.refuse = () => undefined;
    await edit();
    await server.advance("1m");
    expect(states()).toEqual(["open", "paid"]);
  });

  test("a failure is overtaken by what passed it before it had a key", async () => {
    const { server, crm, orders, send, edit } = await edited("none");
    crm.refuse = ({ state }) => state === "open" && 400;
    const [open, paid] = [await send("open"), await send("paid")];
    await edit();
    expect(await orders.run(open)).toMatchObject({ overtakenBy: paid });
    expect((await server.request("POST", `${orders.path}/runs/${open}/retry`, {})).status).toBe(409);
  });
});
