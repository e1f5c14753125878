import { execFileSync } from "node:child_process";
import fs from "node:fs";
import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { buildCli } from "../../infra/build/cli.ts";
import { send } from "../support/client.ts";
import { ServerProcess } from "../support/process.ts";
import { Remote } from "../support/remote.ts";
import { scratchFolder } from "../support/scratch.ts";

const STEPS = ["one", "two", "three"];

beforeAll(async () => void (await buildCli()));

async function setUp() {
  const remote = await Remote.start();
  const server = new ServerProcess(scratchFolder());
  onTestFinished(() => server.stop());
  await server.start();
  const steps = STEPS.map((id) => ({ id, http: { url: remote.url(`/${id}`), json: "{{ item }}" } }));
  const { webhookUrl } = await server.api("PUT", "/automations/a", { id: "a", trigger: { type: "webhook" }, steps });

  const acknowledged = new Map<number, string>();
  let sent = 0;
  /** A sender that never tries again. Gives the status, or 0 if there was no answer. */
  const post = async () => {
    const event = sent++;
    const answer = await send("POST", server.relocate(webhookUrl), { event }).catch(() => null);
    if (answer?.status === 202) acknowledged.set(event, answer.json.runIds[0]);
    return answer?.status ?? 0;
  };

  const expectNothingLost = async () => {
    const unfinished = async () => (await server.list("/automations/a/runs")).filter((run) => run.status !== "success");
    await expect.poll(unfinished, { timeout: 120_000, interval: 500 }).toEqual([]);
    const runs = new Set((await server.list("/automations/a/runs")).map(({ id }) => id));
    expect([...acknowledged.values()].filter((id) => !runs.has(id))).toEqual([]);
    for (const step of STEPS) {
      const calls = remote.calls(`/${step}`);
      const events = new Set(calls.map(({ json }) => json.event));
      expect([...acknowledged.keys()].filter((event) => !events.has(event))).toEqual([]);
      // Every repeat carried its first call's key.
      expect(new Set(calls.map(({ headers }) => headers["idempotency-key"])).size).toBe(events.size);
    }
    expect((await server.api("GET", "/automations/a")).penalty.points).toBe(0);
    const repeats = remote.calls().length - STEPS.length * runs.size;
    console.log(`${acknowledged.size} acknowledged, ${runs.size} runs, ${repeats} calls repeated`);
  };
  return { server, post, expectNothingLost };
}

test("50 times kill -9 under load loses no acknowledged event", { timeout: 600_000 }, async () => {
  const { server, post, expectNothingLost } = await setUp();
  for (let killAfter of fc.sample(fc.integer({ min: 1, max: 200 }), { seed: 9, numRuns: 50, unbiased: true })) {
    let killed: Promise<unknown>;
    const sender = async () => {
      while ((await post()) === 202) if (--killAfter === 0) killed = server.stop("SIGKILL");
    };
    await Promise.all(Array.from({ length: 16 }, sender));
    expect(killed, server.output).toBeDefined();
    await killed;
    await server.start();
  }
  await expectNothingLost();
});

test("writes that the system refuses are not acknowledged, and the server recovers", { timeout: 300_000 }, async () => {
  const { server, post, expectNothingLost } = await setUp();
  const limitFiles = (bytes: number | string) =>
    execFileSync("prlimit", [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);
  limitFiles(fs.statSync(`${server.data}/mulligan.db-wal`).size + 1_000_000);
  const statuses = [];
  while (!statuses.includes(503)) statuses.push(...(await Promise.all(Array.from({ length: 16 }, post))));
  expect(new Set(statuses)).toEqual(new Set([202, 503]));

  limitFiles("unlimited");
  expect(await post()).toBe(202);
  await expectNothingLost();
});
