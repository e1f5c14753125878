import fs from "node:fs";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { buildCli } from "../../infra/build/cli.ts";
import { send } from "../support/client.ts";
import { ServerProcess } from "../support/process.ts";
import { Remote } from "../support/remote.ts";
import { scratchFolder } from "../support/scratch.ts";
import { gate } from "./rig.ts";

beforeAll(async () => void (await buildCli()));

/** A server in the middle of the first of two steps. */
async function busyServer() {
  const remote = await Remote.start();
  const firstStep = gate();
  remote.on("/first", () => firstStep.opened.then(() => 200));
  const server = new ServerProcess(scratchFolder());
  onTestFinished(() => server.stop());
  await server.start();
  const steps = ["first", "second"].map((id) => ({ id, http: { url: remote.url(`/${id}`), json: {} } }));
  const { webhookUrl } = await server.api("PUT", "/automations/a", { id: "a", trigger: { type: "webhook" }, steps });
  await send("POST", webhookUrl, {});
  await remote.received("/first");
  const finished = () =>
    expect.poll(() => server.list("/automations/a/runs"), { timeout: 20_000 }).toMatchObject([{ status: "success" }]);
  return { server, remote, firstStep, finished };
}

test("SIGTERM lets the call in flight end, and the next start goes on from there", async () => {
  const { server, remote, firstStep, finished } = await busyServer();
  const exited = server.stop("SIGTERM");
  await expect.poll(() => fs.existsSync(`${server.data}/url`), { timeout: 20_000 }).toBe(false);
  firstStep.open();
  expect(await exited).toBe(0);
  expect(remote.calls("/second")).toEqual([]);

  await server.start();
  await finished();
  expect(remote.calls().map((call) => call.path)).toEqual(["/first", "/second"]);
});

test("a second process is refused while the first lives, and takes over at once after kill -9", async () => {
  const { server, remote, firstStep, finished } = await busyServer();
  const second = new ServerProcess(server.data);
  onTestFinished(() => second.stop());
  await expect(second.start()).rejects.toThrow(/^Exit 1: .*Another Mulligan server is already using/s);
  expect(fs.readFileSync(`${server.data}/url`, "utf8").trim()).toBe(server.url);

  await server.stop("SIGKILL");
  firstStep.open();
  await server.start();
  await finished();
  const [cutOff, repeated] = remote.calls("/first").map((call) => call.headers["idempotency-key"]);
  expect(repeated).toBe(cutOff);
});
