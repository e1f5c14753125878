import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { setUp } from "../support/server.ts";

const trigger = { type: "webhook" };
const UUID = "{{ $uuid() }}";

test("a decimal keeps its places through a set step, a loop and a crash, wherever it is sent", async () => {
  const { server, remote } = await setUp();
  remote.on("/json", 503, 200);
  const sum = "{{ steps.sum }}";
  const send = (id: string, http: object, more = {}) => ({ id, http: { url: remote.url(`/${id}`), ...http }, ...more });
  const automation = await server.apply({
    trigger,
    steps: [
      { id: "sum", set: "{{ $decimal(item.price, 2) }}" },
      send("json", { json: { sum, given: "{{ item.price }}" }, query: { sum }, headers: { sum } }),
      send("form", { url: remote.url(`/form/${sum}`), form: { sum } }),
      send("text", { text: `${sum} €` }),
      send("loop", { json: "{{ element }}" }, { each: "[$decimal(1, 1), steps.sum]", batch: 2 }),
    ],
  });
  await automation.deliver('{"price":19.900}', { "content-type": "application/json" });
  await server.restart();
  await server.advance("1m");
  const json = '{"sum":19.90,"given":19.9}';
  expect(remote.calls().map(({ text }) => text)).toEqual([json, json, "sum=19.90", "19.90 €", "[1.0,19.90]"]);
  const [, again, form] = remote.calls();
  expect([again.query.sum, again.headers.sum, form.path]).toEqual(["19.90", "19.90", "/form/19.90"]);
});

test("each $uuid() of a request is its own, and outlasts a crash, an edit to the headers and a retry", async () => {
  const { server, remote } = await setUp();
  remote.on("/send", 503, 400, 200);
  const definition = (more = {}) => {
    const http = {
      url: remote.url(`/send?u=${UUID}`),
      query: { id: UUID },
      headers: { ...more, id: UUID },
      json: { id: UUID },
    };
    return { trigger, steps: [{ id: "send", http }] };
  };
  const automation = await server.apply(definition());
  const [run] = await automation.deliver();
  await server.restart();
  await server.advance("1m");
  await server.apply(definition({ other: UUID }));
  await automation.post(`runs/${run}/retry`);
  await automation.deliver();
  const sent = remote.calls().map(({ query, headers, json }) => [query.u, query.id, headers.id, json.id]);
  expect(sent.slice(0, 3)).toEqual([sent[0], sent[0], sent[0]]);
  expect(new Set(sent.flat()).size).toBe(8);
});

test("the $uuid() of a set step stays when that step is worked out afresh or edited, until it is redone", async () => {
  const { server, remote } = await setUp();
  remote.on("/fill", 400, 400, 200);
  const http = { json: "{{ steps.order }}" };
  const definition = (note: string) => ({
    trigger,
    steps: [{ id: "order", set: { note, id: UUID } }, server.step("fill", { http })],
  });
  const automation = await server.apply(definition("wrong"));
  const retry = async (body = {}) => automation.post(`runs/${(await automation.runs()).at(-1).id}/retry`, body);
  await automation.deliver();
  await retry({ mode: "replan" });
  await server.apply(definition("right"));
  await retry({ mode: "replan" });
  const { id } = remote.calls("/fill")[0].json;
  expect(remote.calls("/fill").map(({ json }) => json)).toEqual(
    ["wrong", "wrong", "right"].map((note) => ({ note, id })),
  );
  await retry({ from: "order" });
  expect(remote.calls("/fill").at(-1).json.id).not.toBe(id);
});

test("a connection's $uuid() is the same in each attempt, and new in each round", async () => {
  const { server, remote } = await setUp();
  remote.on("/job", 503, { json: { done: false } }, { json: { done: true } });
  await server.api("PUT", "/connections/crm", { url: remote.url(""), headers: { id: UUID } });
  const repeat = { until: "body.done", every: "1m", within: "1h" };
  await (
    await server.apply({ trigger, steps: [{ id: "job", http: { connection: "crm", url: "/job" }, repeat }] })
  ).deliver();
  await server.advance("5m");
  const ids = remote.calls().map(({ headers }) => headers.id);
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2]);
});

test.each([
  { filter: "$uuid()" },
  { label: "$uuid()" },
  { steps: [{ id: "a", write: { to: "s3://bucket/a.csv", csv: "{{ item }}", columns: { id: "$uuid()" } } }] },
  { trigger: { type: "webhook", key: "$uuid()" } },
  { steps: [{ id: "a", each: "[$uuid()]", set: 1 }] },
])("$uuid() is refused in %j", async (more) => {
  const { server } = await setUp();
  await expect(server.apply({ trigger, steps: [{ id: "a", set: 1 }], ...more })).rejects.toThrow(
    "would differ each time",
  );
});

test("a token made from a secret is sent, and shown nowhere, also when a later worker hears it echoed", async () => {
  const { server, remote } = await setUp();
  await server.setSecrets({ KEY: "hush-0123456789" });
  remote.on("/send", ({ headers }) => {
    const heard = `heard ${headers.early} and ${headers.late}`;
    return { status: remote.calls().length === 1 ? 503 : 400, json: { message: heard } };
  });
  const headers = { early: "{{ steps.made.mark }}", late: '{{ $jwt({ "n": $millis() }, secrets.KEY, "HS256") }}' };
  const automation = await server.apply({
    trigger,
    steps: [
      { id: "made", set: { mark: 'v1={{ $hmac("a", secrets.KEY) }}' } },
      server.step("send", { http: { headers } }),
    ],
  });
  const [run] = await automation.deliver();
  await server.restart();
  await server.advance("1m");
  const mark = createHmac("sha256", "hush-0123456789").update("a").digest("hex");
  expect(remote.calls().map((call) => call.headers.early)).toEqual([`v1=${mark}`, `v1=${mark}`]);
  const shown = JSON.stringify([
    await automation.operations(run),
    await automation.run(run),
    await automation.history(),
    server.events,
  ]);
  expect(shown).toContain("heard v1=*** and ***");
  expect(shown).not.toMatch(new RegExp(`${mark}|eyJ`));
});

const TOKENS = '[1..20].{ "mark": $jwt({ "n": $ }, $$.secrets.KEY, "HS256") }';

test.each([
  ["each", TOKENS, []],
  [
    "a step that each reads",
    "steps.made",
    [
      { id: "made", set: `{{ ${TOKENS} }}` },
      { id: "pause", wait: "5s" },
    ],
  ],
])("tokens made in %s are shown by no later worker and no retry", async (_, each, before) => {
  const { server, remote } = await setUp();
  await server.setSecrets({ KEY: "hush-0123456789" });
  remote.on("/send", ({ json, at }) => ({ status: at < 10 ? 503 : 400, json: { message: `heard ${json.mark}` } }));
  const automation = await server.apply({
    trigger,
    steps: [...before, server.step("send", { each, http: { json: "{{ element }}" } })],
  });
  const [run] = await automation.deliver();
  await server.restart();
  await server.advance("1m");
  const retry = await automation.post(`runs/${run}/retry`, { mode: "resume" });
  const shown = JSON.stringify([await automation.operations(run), await automation.operations(retry), server.events]);
  expect(remote.calls().map(({ json }) => json.mark.slice(0, 3))).toEqual(Array(60).fill("eyJ"));
  expect(shown).toContain("heard ***");
  expect(shown).not.toContain("eyJ");
});
