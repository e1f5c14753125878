import { once } from "node:events";
import http from "node:http";
import { Readable } from "node:stream";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { buildCli } from "../../infra/build/cli.ts";
import { send } from "../support/client.ts";
import { ServerProcess } from "../support/process.ts";
import { scratchFolder } from "../support/scratch.ts";

/** What a worker has on AWS. The heap's share is enforced, and the whole is checked afterwards. */
const MEMORY_MB = 512;
const HEAP_MB = 256;
/** The time cap: a limit that is not enforced would take far longer, or for ever. */
const CAP = { timeout: 30_000 };
const MIB = 2 ** 20;

/** Gzip members may follow one another, so a gigabyte takes no gigabyte to make. */
const GZIP_BOMB = Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(10 * MIB, " "))));
const BROTLI_BOMB = brotliCompressSync(Buffer.alloc(200 * MIB, " "), {
  params: { [constants.BROTLI_PARAM_QUALITY]: 2 },
});
const json = { "content-type": "application/json" };

beforeAll(async () => void (await buildCli()));

/** A capped server, which must have stayed within the cap and still run an ordinary event when the test ends. */
async function cappedServer() {
  const server = new ServerProcess(scratchFolder());
  await server.start([`--max-old-space-size=${HEAP_MB}`]);
  const put = (id, definition) =>
    server.request("PUT", `/automations/${id}`, { id, trigger: { type: "webhook" }, ...definition });
  const hookOf = async (id, steps) => (await put(id, { steps })).json.webhookUrl;
  const outcomeOf = async (step, body = {}, id = "tried") => {
    const [run] = (await send("POST", await hookOf(id, [{ id: "step", retry: { delays: [] }, ...step }]), body)).json
      .runIds;
    const read = async () => (await server.list(`/automations/${id}/runs/${run}/operations`))[0];
    await expect.poll(async () => (await read()).status, CAP).not.toBe("pending");
    return read();
  };
  onTestFinished(async () => {
    try {
      expect(await outcomeOf({ set: "{{ item.n + 1 }}" }, { n: 1 }, "ordinary")).toMatchObject({ output: 2 });
      expect(server.peakMb()).toBeLessThan(MEMORY_MB);
    } finally {
      await server.stop();
    }
  });
  return { put, hookOf, outcomeOf };
}

async function remoteThat(answer: (response: http.ServerResponse) => void) {
  const remote = http.createServer((_, response) => answer(response));
  await once(remote.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => remote.close().closeAllConnections());
  return `http://127.0.0.1:${remote.address().port}/`;
}

function* endless() {
  for (const chunk = Buffer.alloc(64 * 1024, " "); ; ) yield chunk;
}

function drip(response) {
  const timer = setInterval(() => response.write(" "), 50);
  response.writeHead(200, json).on("close", () => clearInterval(timer));
}

describe("within a memory and time cap", CAP, () => {
  test.each([
    ["of 5 MiB", Buffer.alloc(5 * MIB, " "), {}, 413, "4 MiB"],
    ["that is a gzip bomb", GZIP_BOMB, { "content-encoding": "gzip" }, 413, "4 MiB"],
    ["that is a brotli bomb", BROTLI_BOMB, { "content-encoding": "br" }, 413, "4 MiB"],
    ["nested two million deep", "[".repeat(2_000_000) + "]".repeat(2_000_000), {}, 400, "200"],
    [
      "with entities that multiply",
      '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;&b;">]><a>&c;</a>',
      { "content-type": "text/xml" },
      400,
      "entit",
    ],
  ])("a webhook %s is refused", async (_, body, headers, status, named) => {
    const { hookOf } = await cappedServer();
    const answer = await send("POST", await hookOf("tried", [{ id: "step", set: 1 }]), body, headers);
    expect([answer.status, answer.json.error.message]).toEqual([status, expect.stringContaining(named)]);
  });

  test.each([
    ["has no end", (response) => Readable.from(endless()).pipe(response.writeHead(200, json)), "invalid", "10 MiB"],
    [
      "is a gzip bomb",
      (response) => response.writeHead(200, { ...json, "content-encoding": "gzip" }).end(GZIP_BOMB),
      "invalid",
      "10 MiB",
    ],
    [
      "is a brotli bomb",
      (response) => response.writeHead(200, { ...json, "content-encoding": "br" }).end(BROTLI_BOMB),
      "invalid",
      "10 MiB",
    ],
    ["is nested too deep", (response) => response.writeHead(200, json).end("[".repeat(5_000_000)), "invalid", "200"],
    ["drips", drip, "timeout", "3s"],
  ])("an answer that %s fails its step, eight at a time", async (_, answer, kind, named) => {
    const { outcomeOf } = await cappedServer();
    const step = { http: { url: await remoteThat(answer), timeout: "3s" } };
    for (const { error } of await Promise.all(Array.from({ length: 8 }, () => outcomeOf(step)))) {
      expect(error).toMatchObject({ kind, message: expect.stringContaining(named) });
    }
  });

  test("a webhook and an answer at their limits pass whole", async () => {
    const { outcomeOf } = await cappedServer();
    const rows = (bytes) => JSON.stringify(Array(Math.floor(bytes / 32) - 1).fill({ id: 1234567, name: "Zoë ab" }));
    const url = await remoteThat((response) => response.writeHead(200, json).end(rows(10 * MIB)));
    expect(await outcomeOf({ http: { url, json: "{{ item }}" } }, rows(4 * MIB))).toMatchObject({ status: "success" });
  });

  test.each([
    ["calls itself for ever", "($f := function($n) { $f($n + 1) }; $f(0))"],
    ["fills the stack", "($f := function($n) { 1 + $f($n + 1) }; $f(0))"],
    ["doubles a string", "($f := function($s) { $f($s & $s) }; $f('ab'))"],
    ["squares a long list", "$count([1..100000].([1..100000]))"],
    ["pads to gigabytes", "$length($pad('', 500000000))"],
    ["backtracks", "$contains(item.text, /^(a+)+$/)"],
  ])("an expression that %s fails its step", async (_, expression) => {
    const { outcomeOf } = await cappedServer();
    const { error } = await outcomeOf({ set: `{{ ${expression} }}` }, { text: `${"a".repeat(60)}!` });
    expect(error).toMatchObject({ kind: "invalid", message: expect.stringMatching(/limit|must not exceed/) });
  });

  test.each([
    ["51 steps", Array.from({ length: 51 }, (_, n) => ({ id: `s${n}`, set: n })), "50"],
    ["300 KiB", [{ id: "step", set: "x".repeat(300 * 1024) }], "256 KiB"],
    ["a timeout of six minutes", [{ id: "step", http: { url: "https://example.com/", timeout: "6m" } }], "5m"],
  ])("a definition with %s is refused", async (_, steps, named) => {
    const { status, text } = await (await cappedServer()).put("tried", { steps });
    expect([status, text]).toEqual([400, expect.stringContaining(named)]);
  });
});
