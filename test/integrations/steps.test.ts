import { expect, test } from "vitest";
import { setUp } from "../support/server.ts";

const trigger = { type: "webhook" };

test("a remote that commits and then hangs sees one idempotency key for every repeat", async () => {
  const { server, remote } = await setUp();
  remote.on("/charge", "hang", "reset", 200);
  const automation = await server.apply({ trigger, steps: [server.step("charge", { http: { timeout: "1s" } })] });
  await automation.deliver();
  await server.advance("1m");
  await automation.deliver();
  const [first, ...rest] = remote.calls().map(({ headers }) => headers["idempotency-key"]);
  expect(rest.map((key) => key === first)).toEqual([true, true, false]);
});

test("after a 429 there is no call until Retry-After has passed", async () => {
  const { server, remote } = await setUp();
  remote.on("/act", { status: 429, headers: { "retry-after": "120" } }, 200);
  await (await server.apply({ trigger, steps: [server.step("act")] })).deliver();
  await server.advance("5m");
  expect(remote.calls().map(({ at }) => at)).toEqual([0, 120]);
});

test("an unrepeatable step waits out a token endpoint's outage, since it has sent nothing", async () => {
  const { server, remote } = await setUp();
  remote.on("/token", 503, { json: { access_token: "the-access-token" } });
  const auth = { oauth2: { tokenUrl: remote.url("/token"), clientId: "id", clientSecret: "secret" } };
  const automation = await server.apply({
    trigger,
    steps: [server.step("pay", { repeatable: false, http: { auth } })],
  });
  await automation.deliver();
  await server.advance("1m");
  expect([await automation.statuses(), remote.calls("/pay").length]).toEqual([["success"], 1]);
});

test("nothing that is shown holds a credential, and steps still read the originals", async () => {
  const { server, remote } = await setUp();
  const [stored, fetched, session, cookie, incoming] = [
    "sk/live+0123 456",
    "fetched-token-1",
    "session-token-1",
    "cookie-value-1",
    "incoming-token-1",
  ];
  await server.setSecrets({ KEY: stored });
  remote.on("/token", { json: { access_token: fetched } });
  remote.on("/login", ({ headers, text }) => ({
    headers: { "set-cookie": `sid=${cookie}; HttpOnly` },
    json: { token: session, echo: [headers.authorization, text, btoa(stored), `sid is ${cookie}`] },
  }));
  remote.on("/act", ({ json }) => ({ status: 400, json: { said: Object.values(json).join(" ") } }));
  const auth = { oauth2: { tokenUrl: remote.url("/token"), clientId: "id", clientSecret: "{{ secrets.KEY }}" } };
  const json = {
    a: "{{ steps.login.body.token }}",
    b: "{{ trigger.headers.authorization }}",
    c: "{{ steps.login.body.echo[0] }}",
  };
  const automation = await server.apply({
    trigger,
    steps: [
      { id: "login", http: { url: remote.url("/login"), auth, form: { key: "{{ secrets.KEY }}" } } },
      { id: "act", http: { url: remote.url("/act"), json } },
    ],
  });
  const [run] = await automation.deliver({}, { authorization: `Bearer ${incoming}` });

  expect(remote.calls("/act")[0].json).toEqual({ a: session, b: `Bearer ${incoming}`, c: `Bearer ${fetched}` });
  const shown = JSON.stringify([
    await automation.run(run),
    await automation.operations(run),
    await automation.show(),
    server.events,
  ]);
  expect(shown).toContain("said");
  for (const secret of [stored, "0123+456", btoa(stored), fetched, session, cookie, incoming])
    expect(shown).not.toContain(secret);
});

test("a token that one step was echoed stays hidden in a step that runs later", async () => {
  const { server, remote } = await setUp();
  remote.on("/token", { json: { access_token: "fetched-for-a-step" } });
  remote.on("/first", ({ headers }) => ({ json: { said: headers.authorization } }));
  remote.on("/second", 503, ({ json }) => ({ json }));
  const auth = { oauth2: { tokenUrl: remote.url("/token"), clientId: "id", clientSecret: "client-secret" } };
  const steps = [
    { id: "first", http: { url: remote.url("/first"), auth } },
    { id: "second", http: { url: remote.url("/second"), json: "{{ steps.first.body }}" } },
  ];
  const orders = await server.apply({ trigger: { type: "webhook" }, steps });
  const [id] = await orders.deliver();
  await server.advance("15s");
  expect((await orders.operations(id)).map(({ output }) => output.body.said)).toEqual(["Bearer ***", "Bearer ***"]);
});
