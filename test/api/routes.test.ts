import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  automationResource,
  historyResource,
  operationResource,
  runDetailResource,
  runResource,
} from "../../shared/api/resources.ts";
import { send } from "../support/client.ts";
import { setUp } from "../support/server.ts";

const definition = { id: "a", trigger: { type: "webhook" }, steps: [{ id: "echo", set: "{{ item }}" }] };

describe("automations", () => {
  test("are created, changed, listed and deleted", async () => {
    const { server } = await setUp();
    const created = await server.request("PUT", "/automations/a", definition);
    const changed = await server.request("PUT", "/automations/a", { ...definition, description: "Zoë" });
    expect([created.status, changed.status]).toEqual([201, 200]);
    expect(changed.json).toMatchObject({ version: 2, webhookUrl: created.json.webhookUrl });
    expect(await server.list("/automations")).toEqual([changed.json]);
    await server.api("DELETE", "/automations/a");
    expect((await server.request("GET", "/automations/a")).status).toBe(404);
  });

  test("a webhook's URL is at the address that was called, or the public one", async () => {
    const { server } = await setUp();
    expect((await server.apply(definition)).webhookUrl).toMatch(`${server.url}/hooks/a/`);
    const proxied = (await setUp({ publicUrl: "https://example.com/mulligan/" })).server;
    expect((await proxied.apply(definition)).webhookUrl).toMatch("https://example.com/mulligan/hooks/a/");
  });

  test("rotating keeps the old URL for the grace period only", async () => {
    const { server } = await setUp();
    const old = await server.apply(definition);
    const { webhookUrl } = await old.post("rotate", { grace: "1h" });
    const statuses = async () => [(await old.send()).status, (await send("POST", webhookUrl, {})).status];
    expect(await statuses()).toEqual([202, 202]);
    await server.advance("61m");
    expect(await statuses()).toEqual([404, 202]);
  });

  test("validating applies nothing", async () => {
    const { server } = await setUp();
    expect(await server.api("POST", "/validate", definition)).toEqual({ id: "a" });
    const { status, json } = await server.request("POST", "/validate", {
      ...definition,
      retry: { after: "1m", times: 1 },
    });
    expect([status, json.error.issues]).toMatchObject([400, [{ path: "retry.after" }]]);
    expect(await server.list("/automations")).toEqual([]);
  });
});

describe("runs", () => {
  test("long numbers keep their digits in a definition, an item and an output", async () => {
    const { server } = await setUp();
    const steps = '[{"id":"s","set":{"own":8202522731445525541,"given":"{{ item.id }}"}}]';
    const put = await server.request(
      "PUT",
      "/automations/a",
      `{"id":"a","trigger":{"type":"manual"},"steps":${steps}}`,
    );
    expect(put.text).toContain('"own":8202522731445525541');
    const [run] = (await server.api("POST", "/automations/a/run", '{"item":{"id":8202522731445525542}}')).runIds;
    await server.settle();
    const read = async (path = "") => (await server.request("GET", `/automations/a/runs/${run}${path}`)).text;
    expect(await read()).toContain('"item":{"id":8202522731445525542}');
    expect(await read("/operations")).toContain('{"own":8202522731445525541,"given":8202522731445525542}');
  });

  test("are paged newest first, and filtered by status and label", async () => {
    const { server } = await setUp();
    const automation = await server.apply({ ...definition, label: "item.label", filter: "item.n != 2" });
    const ids = [];
    for (const n of [0, 1, 2, 3, 4])
      ids.unshift(...(await automation.deliver({ n, label: n % 2 ? "a+b & é" : "even" })));
    const first = await server.api("GET", "/automations/a/runs?limit=3&status=&label=");
    const second = await server.api("GET", `/automations/a/runs?limit=3&cursor=${encodeURIComponent(first.next)}`);
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
    expect(second.next).toBeNull();
    expect(await automation.runs({ status: "filtered" })).toMatchObject([{ id: ids[2] }]);
    expect(await automation.runs({ label: "a+b & é" })).toMatchObject([{ id: ids[3] }, { id: ids[1] }]);
  });

  test("are retried one by one or all since a time, and canceled", async () => {
    const { server, remote } = await setUp();
    remote.on("/act", 400, 400, 200);
    const automation = await server.apply({ ...definition, steps: [server.step("act")] });
    const [old] = await automation.deliver();
    await server.advance("3d");
    const [recent] = await automation.deliver();
    expect(await automation.post("retry", { since: "2d" })).toEqual({ since: "2027-03-02T00:00:00.000Z" });
    await server.advance("1m");
    expect((await automation.runs()).map(({ retryOf }) => retryOf)).toEqual([null, null, recent]);

    const retry = () => server.request("POST", `/automations/a/runs/${old}/retry`, { mode: "resume" });
    expect(await retry()).toMatchObject({ status: 202, json: { retryOf: old, retryNumber: 1 } });
    expect(await retry()).toMatchObject({ status: 409, json: { error: { code: "conflict" } } });

    await automation.post("pause");
    const [held] = await automation.deliver();
    expect(await automation.post(`runs/${held}/cancel`)).toMatchObject({ id: held, status: "canceled" });
  });
});

test("secrets are listed by name, and never read back", async () => {
  const { server } = await setUp();
  const put = await server.request("PUT", "/secrets/B", { value: "hunter2-hunter2" });
  await server.setSecrets({ A: "one", C: "two" });
  expect(put.json).toEqual({ name: "B" });
  expect((await server.request("GET", "/secrets/B")).status).toBe(405);
  expect(await server.api("GET", "/secrets?limit=2")).toEqual({ items: [{ name: "A" }, { name: "B" }], next: "B" });
  await server.api("DELETE", "/secrets/B");
  expect(await server.list("/secrets", { limit: "1" })).toEqual([{ name: "A" }, { name: "C" }]);
});

test("answers hold exactly what their schemas say", async () => {
  const { server, remote } = await setUp();
  remote.on("/act", 503);
  const automation = await server.apply({ ...definition, steps: [...definition.steps, server.step("act")] });
  const [run] = await automation.deliver({ n: 1 });
  for (const wait of ["0s", "5m"]) {
    await server.advance(wait);
    for (const [schema, answer] of [
      [automationResource, await automation.show()],
      [runDetailResource, await automation.run(run)],
      [z.array(runResource), await automation.runs()],
      [z.array(operationResource), await automation.operations(run)],
      [z.array(historyResource), await automation.history()],
    ]) {
      expect(schema.parse(answer)).toEqual(answer);
    }
  }
});

test("the OpenAPI document names only routes that exist, and resolves its references", async () => {
  const { server } = await setUp();
  const { json: document, text } = await server.request("GET", "/openapi.json");
  expect(Object.keys(document.paths)).toEqual(expect.arrayContaining(["/hooks/{id}/{token}", "/api/clock"]));
  for (const [, name] of text.matchAll(/"#\/components\/schemas\/(\w+)"/g)) {
    expect(document.components.schemas).toHaveProperty(name);
  }
  expect(document.components.schemas.Run.required).toContain("retryAt");
  expect(document.paths["/api/automations"].get.parameters.map(({ name }) => name)).toEqual(["limit", "cursor"]);
  for (const [path, operations] of Object.entries(document.paths)) {
    for (const method of Object.keys(operations)) {
      const url = server.url + path.replaceAll(/\{\w+\}/g, "x");
      const { text } = await send(method.toUpperCase(), url, undefined, { authorization: `Bearer ${server.token}` });
      expect(text).not.toMatch(/^\{"error".*(no such route|method_not_allowed)/);
    }
  }
});
