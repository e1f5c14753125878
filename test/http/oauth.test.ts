import { setTimeout } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { savePendingTokens, tokensFor } from "../../shared/engine/tokens.ts";
import { Deferral } from "../../shared/values/failure.ts";
import { Remote } from "../support/remote.ts";
import { failureOf, rig } from "./rig.ts";

/** A provider whose refresh tokens can be spent once, and whose API takes only the newest access token. */
async function provider(oauth2 = {}) {
  const parts = await rig({ secrets: { CLIENT: "client-secret", REFRESH: "refresh-0" } });
  const { remote, host } = parts;
  const state = { issued: 0, access: "", refresh: "refresh-0" };
  const grant = ({ text }) => {
    const spent = new URLSearchParams(text).get("refresh_token");
    if (spent && spent !== state.refresh)
      return { status: 400, json: { error: "invalid_grant", error_description: spent } };
    state.access = `access-${++state.issued}`;
    state.refresh = `refresh-${state.issued}`;
    return { json: { access_token: state.access, refresh_token: state.refresh, expires_in: "3600" } };
  };
  remote.on("/token", grant);
  remote.on("/api", ({ headers }) => (headers.authorization === `Bearer ${state.access}` ? 200 : 401));
  const client = { tokenUrl: remote.url("/token"), clientId: "app", clientSecret: "{{ secrets.CLIENT }}", ...oauth2 };
  return {
    ...parts,
    state,
    grant,
    use: (more = {}, own = {}) =>
      parts.call({ url: remote.url("/api"), auth: { oauth2: { ...client, ...own } } }, more),
    asked: () => remote.calls("/token").map(({ text }) => Object.fromEntries(new URLSearchParams(text))),
    /** Shares the table, and nothing that a process keeps in memory. */
    anotherWorker: (incarnation = "one") => {
      const table = { get: (key) => host.table.get(key), put: (row, expected) => host.table.put(row, expected) };
      return { tokens: tokensFor({ ...host, table }, incarnation) };
    },
  };
}

const REFRESH = { refreshToken: "{{ secrets.REFRESH }}" };

test("one token serves every call and worker until just before it expires", async () => {
  const { use, asked, host, anotherWorker } = await provider({ params: { scope: "read write" } });
  await Promise.all(Array.from({ length: 10 }, () => use()));
  host.clock.time += 3569_000;
  await use(anotherWorker());
  expect(asked()).toEqual([
    { grant_type: "client_credentials", scope: "read write", client_id: "app", client_secret: "client-secret" },
  ]);
  host.clock.time += 1000;
  await use();
  expect(asked()).toHaveLength(2);
});

test("a 401 renews the token once, however many calls meet it", async () => {
  const { use, asked, state } = await provider();
  await use();
  state.access = "revoked";
  const outputs = await Promise.all(Array.from({ length: 10 }, () => use()));
  expect([outputs.map(({ status }) => status), asked().length]).toEqual([Array(10).fill(200), 2]);
});

test("a second 401 is a refusal, and does not show the token", async () => {
  const { use, remote } = await provider();
  remote.on("/api", ({ headers }) => ({ status: 401, json: { said: headers.authorization } }));
  expect(await failureOf(use())).toMatchObject({ kind: "rejected", message: expect.stringMatching(/"Bearer \*\*\*"/) });
  expect(remote.calls().map(({ path }) => path)).toEqual(["/token", "/api", "/token", "/api"]);
});

test("an unrepeatable step is sent again after a 401, which is a sure refusal", async () => {
  const { use, remote, state } = await provider();
  await use();
  state.access = "revoked";
  expect((await use({ repeatable: false })).status).toBe(200);
  expect(remote.calls().map(({ path }) => path)).toEqual(["/token", "/api", "/api", "/token", "/api"]);
});

test("and counts as unsent if no new token is to be had", async () => {
  const { use, remote, state } = await provider();
  await use();
  state.access = "revoked";
  remote.on("/token", 503);
  expect(await failureOf(use({ repeatable: false }))).toMatchObject({ kind: "connection", unsent: true });
});

test("but not if the 401 came behind a redirect, when the work may be done", async () => {
  const { use, remote } = await provider();
  remote.on("/api", { status: 303, headers: { location: "/receipt" } });
  remote.on("/receipt", 401);
  expect((await failureOf(use({ repeatable: false }))).status).toBe(401);
  expect(remote.calls("/api")).toHaveLength(1);
});

test("scopes whose renewals revoke each other's tokens all get through", async () => {
  const { use, asked, remote, state } = await provider(REFRESH);
  // Slower than the token endpoint, so that a renewal overtakes the calls that left before it.
  remote.on("/api", async ({ headers }) => {
    await setTimeout(5);
    return headers.authorization === `Bearer ${state.access}` ? 200 : 401;
  });
  const statuses = [];
  await Promise.all(
    Array.from({ length: 30 }, async (_, worker) => {
      for (let n = 0; n < 5; n++) statuses.push((await use({}, { params: { scope: `s${(worker + n) % 3}` } })).status);
    }),
  );
  expect(statuses).toEqual(Array(150).fill(200));
  expect(asked().length).toBeLessThan(50);
});

test("a second 401 costs no attempt if another worker renewed another scope meanwhile", async () => {
  const { use, remote, anotherWorker } = await provider(REFRESH);
  const revoke = () => use(anotherWorker(), { params: { scope: "other" } }).then(() => 401);
  remote.on("/api", 401, revoke, 200);
  await expect(use()).rejects.toBeInstanceOf(Deferral);
  expect((await use()).status).toBe(200);
});

test("a provider may hand out the refused token again", async () => {
  const { use, remote } = await provider();
  remote.on("/token", { json: { access_token: "always-the-same" } });
  remote.on("/api", 401, 200);
  expect((await use()).status).toBe(200);
});

test("a rotated refresh token passes to other workers, automations and scopes", async () => {
  const { use, asked, host, anotherWorker } = await provider(REFRESH);
  await use();
  host.clock.time += 3600_000;
  await use(anotherWorker("another automation"));
  await use({}, { params: { scope: "more" } });
  expect(asked().map((form) => form.refresh_token)).toEqual(["refresh-0", "refresh-1", "refresh-2"]);
});

test("a new client secret keeps the rotated refresh token, and a new refresh token replaces it", async () => {
  const { use, asked, secrets, state } = await provider(REFRESH);
  await use();
  secrets.CLIENT = "new-client-secret";
  await use();
  secrets.REFRESH = state.refresh = "from-a-new-login";
  await use();
  expect(asked().map((form) => `${form.client_secret} ${form.refresh_token}`)).toEqual([
    "client-secret refresh-0",
    "new-client-secret refresh-1",
    "new-client-secret from-a-new-login",
  ]);
});

test("while one worker renews, another waits rather than spend the same refresh token", async () => {
  const { use, asked, remote, grant, anotherWorker } = await provider(REFRESH);
  const other = anotherWorker();
  let meanwhile: unknown;
  remote.on("/token", async (call) => {
    meanwhile = await use(other).catch((error) => error);
    return grant(call);
  });
  await use();
  expect(meanwhile).toBeInstanceOf(Deferral);
  await use(other);
  expect(asked()).toHaveLength(1);
});

test("nothing is asked of storage between a rotation and the write that saves it", async () => {
  const { use, remote, grant, host } = await provider(REFRESH);
  const [get, put] = [vi.spyOn(host.table, "get"), vi.spyOn(host.table, "put")];
  remote.on("/token", (call) => {
    vi.clearAllMocks();
    return grant(call);
  });
  await use();
  expect(get).not.toHaveBeenCalled();
  expect(put.mock.calls.map(([row]) => row.value)).toEqual([expect.stringContaining("refresh-1")]);
});

test("a storage fault just after a rotation does not lose the new refresh token", async () => {
  const { use, asked, remote, grant, host, anotherWorker } = await provider(REFRESH);
  remote.on(
    "/token",
    (call) => {
      vi.spyOn(host.table, "put").mockRejectedValueOnce(new Error("throttled"));
      return grant(call);
    },
    grant,
  );
  await use();
  host.clock.time += 3600_000;
  await use(anotherWorker());
  expect(asked().map((form) => form.refresh_token)).toEqual(["refresh-0", "refresh-1"]);
});

test.each([
  ["the next call", ({ use }) => use()],
  ["any wake-up", ({ host }) => savePendingTokens(host)],
])("a rotated token waits in memory while the disk is full, and %s saves it", async (_, next) => {
  const parts = await provider(REFRESH);
  const { use, asked, remote, grant, host, anotherWorker } = parts;
  const put = vi.spyOn(host.table, "put");
  const fillDisk = (call) => {
    put.mockRejectedValue(new Error("disk full"));
    return grant(call);
  };
  remote.on("/token", fillDisk, grant);
  await expect(use()).rejects.toThrow("disk full");
  await expect(use()).rejects.toThrow("disk full");
  put.mockRestore();
  await next(parts);
  host.clock.time += 3600_000;
  expect((await use(anotherWorker())).status).toBe(200);
  expect(asked().map((form) => form.refresh_token)).toEqual(["refresh-0", "refresh-1"]);
});

test.each([
  [503, "connection"],
  [{ status: 401, json: { error: "invalid_client" } }, "rejected"],
  [{ json: { error: "bad_refresh_token" } }, "rejected"],
  [{ json: { hello: 1 } }, "invalid"],
])("a token endpoint that answers %j is %s, and the step counts as unsent", async (reply, kind) => {
  const { use, remote, grant, anotherWorker } = await provider();
  remote.on("/token", reply, grant);
  expect(await failureOf(use())).toMatchObject({
    kind,
    message: expect.stringMatching(/^Could not get an OAuth token/),
    unsent: true,
  });
  expect((await use(anotherWorker())).status).toBe(200);
});

test("a refused refresh token is not shown", async () => {
  const { use, state, host } = await provider(REFRESH);
  await use();
  host.clock.time += 3600_000;
  state.refresh = "revoked";
  expect((await failureOf(use())).message).toMatch(/"invalid_grant","error_description":"\*\*\*"/);
});

test("the client logs in by a header if told to, or if the endpoint asks for it", async () => {
  const { use, remote, grant, asked } = await provider();
  const challenge = { status: 401, headers: { "www-authenticate": 'Basic realm="token"' } };
  remote.on("/token", (call) =>
    call.headers.authorization === `Basic ${btoa("app:client-secret")}` ? grant(call) : challenge,
  );
  await use({}, { clientAuth: "basic" });
  await use({}, { params: { scope: "other" } });
  expect(asked().map((form) => "client_secret" in form)).toEqual([false, true, false]);
});

test("header names where the bare token goes", async () => {
  const { use, remote } = await provider({ header: "X-Shopify-Access-Token" });
  remote.on("/api", 200);
  await use();
  const [{ headers }] = remote.calls("/api");
  expect([headers["x-shopify-access-token"], headers.authorization]).toEqual(["access-1", undefined]);
});

test("the client secret does not follow a redirect to another origin", async () => {
  const { use, remote } = await provider();
  const other = await Remote.start();
  remote.on("/token", { status: 307, headers: { location: other.url() } });
  expect((await failureOf(use())).message).toMatch(/holds a secret/);
  expect(other.calls()).toEqual([]);
});
