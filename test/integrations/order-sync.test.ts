import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadSource } from "../../shared/definition/source.ts";
import { setUp } from "../support/server.ts";

const FILE = "examples/integrations/order-sync.yaml";

/** The example as it stands, and a CRM that honours no idempotency key and makes as many deals as it is told to. */
async function setUpSync() {
  const { server, remote } = await setUp();
  const crm = {
    deals: [],
    mode: "up" as "up" | "down" | "refuses writes" | "loses answers",
    add(deal) {
      const id = crm.deals.length;
      crm.deals.push({ id, ...deal });
      remote.on(`/deals/${id}`, ({ json }) => write(() => Object.assign(crm.deals[id], json)));
    },
    contents: () => crm.deals.map(({ number, status, total }) => `${number} ${status} ${total}`).sort(),
  };
  function write(change) {
    if (crm.mode === "down" || crm.mode === "refuses writes") return 503;
    change();
    return crm.mode === "up" ? 200 : "reset";
  }
  remote.on("/deals", ({ method, query, json }) => {
    if (method === "POST") return write(() => crm.add(json));
    return crm.mode === "down" ? 503 : { json: { results: crm.deals.filter(({ number }) => number === query.number) } };
  });

  await server.setSecrets({ CRM_TOKEN: "crm-token" });
  const sync = await server.apply(loadSource(readFileSync(FILE, "utf8"), FILE, { CRM_API: remote.url() }).input);
  const send = (number, version, status, total = 10) =>
    sync.deliver({
      event_id: `${number}/${version}`,
      order: { number, status, total, updated_at: `2027-03-01T00:00:0${version}Z` },
    });
  return { server, crm, sync, send };
}

test("after an outage that stops the automation, the CRM has each order once, in its newest state", async () => {
  const { server, crm, sync, send } = await setUpSync();
  const numbers = Array.from({ length: 25 }, (_, n) => `SO-${100 + n}`);
  for (const number of numbers.slice(0, 5)) await send(number, 1, "placed");

  crm.mode = "down";
  for (const [version, status] of [
    [1, "placed"],
    [3, "shipped"],
    [2, "paid"],
  ]) {
    for (const number of numbers) await send(number, version, status, 10 * version);
    await server.advance("1h");
  }
  await send(numbers[0], 4, "canceled", 0);
  expect(await sync.show()).toMatchObject({ state: "stopped" });
  expect(crm.deals).toHaveLength(5);

  crm.mode = "up";
  await server.advance("3h");
  expect(crm.contents()).toEqual(["SO-100 canceled 0", ...numbers.slice(1).map((number) => `${number} shipped 30`)]);
  expect(await sync.show()).toMatchObject({ health: { status: "ok" } });
});

test("a create whose answer was lost makes no second deal", async () => {
  const { server, crm, sync, send } = await setUpSync();
  crm.mode = "loses answers";
  await send("SO-1", 1, "placed");
  crm.mode = "up";
  await server.advance("2h");
  expect(crm.contents()).toEqual(["SO-1 placed 10"]);
  expect(await sync.show()).toMatchObject({ health: { status: "ok" } });
});

test("a deal that somebody enters during the outage is updated", async () => {
  const { server, crm, send } = await setUpSync();
  crm.mode = "refuses writes";
  await send("SO-1", 1, "paid");
  crm.add({ number: "SO-1", status: "by phone", total: 0 });
  crm.mode = "up";
  await server.advance("2h");
  expect(crm.contents()).toEqual(["SO-1 paid 10"]);
});
