import { expect, test } from "vitest";
import { setUp } from "../support/server.ts";

test.each(["connection", "step"])("a refresh token of a %s that is lost in a crash needs a person", async (owner) => {
  const { server, remote } = await setUp();
  await server.setSecrets({ REFRESH: "refresh-token-0" });
  const auth = { oauth2: { tokenUrl: remote.url("/token"), clientId: "app", refreshToken: "{{ secrets.REFRESH }}" } };
  await server.api("PUT", "/connections/crm", { url: remote.url(), auth });
  const http = owner === "step" ? { url: remote.url("/me"), auth } : { connection: "crm", url: "/me" };
  const applied = (id) => server.apply({ id, trigger: { type: "webhook" }, steps: [{ id: "me", http }] });
  const [a, b] = [await applied("a"), await applied("b")];

  // The provider has spent the token, and nobody lives to hear its answer.
  remote.on("/token", "hang", { status: 400, json: { error: "invalid_grant" } });
  await a.send();
  await remote.received("/token");
  await server.restart();
  await server.advance("1m");
  for (const automation of [a, b]) {
    const { health } = await automation.show();
    expect(health).toMatchObject({ status: "needs_login", why: expect.stringContaining("invalid_grant") });
  }

  await server.setSecrets({ REFRESH: "refresh-token-9" });
  expect((await b.show()).health.status).toBe("ok");
});

test("a step's refused refresh token needs nobody once it is taken again", async () => {
  const { server, remote } = await setUp();
  await server.setSecrets({ REFRESH: "refresh-token-0" });
  const auth = { oauth2: { tokenUrl: remote.url("/token"), clientId: "app", refreshToken: "{{ secrets.REFRESH }}" } };
  const automation = await server.apply({
    trigger: { type: "webhook" },
    steps: [server.step("me", { http: { auth } })],
  });
  remote.on("/token", { status: 400, body: "no refresh-token-0" }, { json: { access_token: "access-token-1" } });
  const [run] = await automation.deliver();
  const { health } = await automation.show();
  expect([health.status, health.why]).toEqual(["needs_login", expect.not.stringContaining("refresh-token-0")]);
  await automation.post(`runs/${run}/retry`);
  expect((await automation.show()).health.status).toBe("ok");
});
