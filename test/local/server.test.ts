import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { startServer } from "../../infra/local/server.ts";
import { send } from "../support/client.ts";
import { scratchFolder } from "../support/scratch.ts";
import { setUp } from "../support/server.ts";

const webhook = { type: "webhook" };
const MIB = 2 ** 20;

describe("access", () => {
  test("the API takes its token and nothing else", async () => {
    const { server } = await setUp();
    const { token } = server;
    for (const authorization of [
      "",
      "Bearer",
      token,
      `Basic ${token}`,
      `Bearer ${token}0`,
      `Bearer ${token.slice(1)}`,
    ]) {
      for (const route of ["/automations", "/unknown"]) {
        const { status, json } = await server.request("GET", route, undefined, { authorization });
        expect([status, json.error.code]).toEqual([401, "unauthorized"]);
      }
    }
    expect((await server.request("GET", "/info", undefined, { authorization: `bearer ${token}` })).status).toBe(200);
  });

  test("a page from another origin is refused even with the token, and no answer allows one", async () => {
    const { server } = await setUp({ publicUrl: "https://hooks.example.com/" });
    const statuses = [];
    for (const origin of [
      server.url,
      "https://hooks.example.com",
      "https://example.com",
      "http://127.0.0.1:1",
      "null",
    ]) {
      const { status, headers } = await server.request("POST", "/redrive", {}, { origin });
      expect(headers.get("access-control-allow-origin")).toBeNull();
      statuses.push(status);
    }
    expect(statuses).toEqual([200, 200, 403, 403, 403]);
  });

  test("a token that the server made is kept, and one that it was given is not written down", async () => {
    const { server } = await setUp();
    const { token } = server;
    await server.restart();
    expect(server.token).toBe(token);
    const given = (await setUp({ token: "given-token\n" })).server;
    expect(given.token).toBe("given-token");
    expect(fs.readdirSync(given.options.data)).not.toContain("token");
  });

  test("only the owner can read the data folder and its files", async () => {
    const { server } = await setUp();
    await server.setSecrets({ KEY: "value" });
    const { data } = server.options;
    const names = fs.readdirSync(data);
    expect(names).toEqual(expect.arrayContaining(["mulligan.db", "mulligan.db-wal", "token", ".gitignore"]));
    expect([".", ...names].filter((name) => fs.statSync(path.join(data, name)).mode & 0o077)).toEqual([]);
  });
});

describe("the console's files", () => {
  async function withConsole() {
    const folder = scratchFolder();
    fs.mkdirSync(path.join(folder, "console"));
    for (const name of ["console/index.html", "console/main.js", "beside.txt"])
      fs.writeFileSync(path.join(folder, name), name);
    return (await setUp({ consoleDir: path.join(folder, "console") })).server;
  }

  test("are served with no token, and can neither be framed nor load from elsewhere", async () => {
    const server = await withConsole();
    const page = await send("GET", `${server.url}/`);
    expect(page.text).toBe("console/index.html");
    expect(page.headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect((await send("GET", `${server.url}/main.js?v=1`)).headers.get("content-type")).toMatch(/^text\/javascript/);
  });

  test("are all that is served", async () => {
    const server = await withConsole();
    for (const target of ["/../beside.txt", "/..%2fbeside.txt", "/missing.js", "/index.html/", "/main.constructor"]) {
      const [response] = await once(http.get(server.url, { path: target }), "response");
      expect([target, response.statusCode, (await json(response)).error.code]).toEqual([target, 404, "not_found"]);
    }
  });
});

describe("a webhook's body", () => {
  test("may be exactly 4 MiB", async () => {
    const { server } = await setUp();
    const automation = await server.apply({ trigger: webhook, steps: [{ id: "s", set: 1 }] });
    const sized = (bytes: number) => `{"a":"${"x".repeat(bytes - 8)}"}`;
    expect((await automation.send(sized(4 * MIB))).status).toBe(202);
    const { status, json } = await automation.send(sized(4 * MIB + 1));
    expect([status, json.error.message]).toEqual([413, expect.stringContaining("4 MiB")]);
    expect(server.logged("webhook.refused")).toMatchObject([{ automation: "test" }]);
  });

  test.each([
    ["announced", { "content-length": 1000 * MIB }, 1],
    ["chunked", {}, 4 * MIB + 1],
  ])("is refused before its end when too large (%s)", async (_how, headers, sent) => {
    const { server } = await setUp();
    const request = http.request(`${server.url}/hooks/a/b`, { method: "POST", headers });
    request.write(Buffer.alloc(sent));
    const [response] = await once(request, "response");
    expect(response.statusCode).toBe(413);
    request.destroy();
  });

  test("that is cut short starts no run", async () => {
    const { server } = await setUp();
    const automation = await server.apply({ trigger: webhook, steps: [server.step("act")] });
    const request = http.request(automation.webhookUrl, { method: "POST", headers: { "content-length": 99 } });
    request.write("{}", () => request.destroy());
    await once(request, "error");
    await automation.deliver({ whole: true });
    expect(await automation.statuses()).toEqual(["success"]);
  });
});

test("a start that finds its port taken leaves the folder free", async () => {
  const { server } = await setUp();
  const options = { data: scratchFolder(), host: "127.0.0.1", telemetry: { emit() {} } };
  const port = Number(new URL(server.url).port);
  await expect(startServer({ ...options, port })).rejects.toMatchObject({ code: "EADDRINUSE" });
  await (await startServer({ ...options, port: 0 })).close();
});
