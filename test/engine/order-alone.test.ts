import { describe, expect, test } from "vitest";
import { setUp } from "../support/server.ts";
import { countCalls, watchStorage } from "./storage.ts";
import { ledgerAt, noRetries, webhook } from "./terms.ts";

async function tickets(stepsOf = (server) => [server.step("crm", noRetries)]) {
  const { server, remote } = await setUp();
  const crm = ledgerAt(remote, "/crm");
  const automation = await server.apply({ trigger: webhook, steps: stepsOf(server) });
  const post = (n) => fetch(automation.webhookUrl, { method: "POST", body: JSON.stringify({ id: 1, n }) });
  const deliver = async (n) => (await automation.deliver({ id: 1, n }))[0];
  return { server, remote, automation, crm, post, deliver, arrived: () => crm.entries.map(({ n }) => n) };
}

/** Keeps the first call to the CRM open until `answer`. */
function holdFirstCall(remote, crm) {
  const call = { answer: () => {}, made: undefined };
  call.made = new Promise((made) => {
    remote.on("/crm", async ({ json }) => {
      if (remote.calls().length === 1) await new Promise((answer) => made(Object.assign(call, { answer })));
      return crm.entries.push(json) && 200;
    });
  });
  return call;
}

describe("an event with nobody behind it", () => {
  test("writes its key's line once, which then expires with its run", async () => {
    const { server, deliver, arrived } = await tickets();
    const stored = watchStorage(server.host);
    const writes = countCalls(server.host.table, "put");
    for (const n of [1, 2, 3]) await deliver(n);
    expect([arrived(), writes]).toEqual([[1, 2, 3], { run: 9, line: 3 }]);
    await server.advance("32d");
    expect((await stored()).rows).toEqual([]);
  });

  test("hands its key to one that comes in mid-call", async () => {
    const { server, remote, crm, post, arrived } = await tickets();
    const call = holdFirstCall(remote, crm);
    await post(1);
    await call.made;
    await post(2);
    call.answer();
    await server.settle();
    expect(arrived()).toEqual([1, 2]);
  });

  test("keeps its key through a wait that is longer than retention", async () => {
    const first = { id: "first", if: "item.n = 1", wait: "60d" };
    const { server, deliver, arrived } = await tickets((server) => [first, server.step("crm")]);
    await deliver(1);
    await server.advance("45d");
    await deliver(2);
    expect(arrived()).toEqual([]);
    await server.advance("16d");
    expect(arrived()).toEqual([1, 2]);
  });

  test("takes its key again after a crash, though the machine was off for longer than retention", async () => {
    const { server, remote, automation, crm, post, deliver, arrived } = await tickets((server) => [server.step("crm")]);
    const call = holdFirstCall(remote, crm);
    await post(1);
    await call.made;
    ledgerAt(remote, "/crm").refuse = (json) => (remote.calls().length === 2 ? 503 : crm.entries.push(json) && 200);
    await server.restart("45d");
    await server.settle();
    automation.webhookUrl = (await automation.show()).webhookUrl;
    await deliver(2);
    await server.advance("1m");
    expect(arrived()).toEqual([1, 2]);
  });

  test("overtakes an earlier failure for as long as that is unresolved", async () => {
    const { server, automation, crm, deliver } = await tickets();
    crm.refuse = ({ n }) => n === 1 && 400;
    const failed = await deliver(1);
    await deliver(2);
    await server.advance("45d");
    expect((await server.request("POST", `${automation.path}/runs/${failed}/retry`, {})).status).toBe(409);
  });
});
