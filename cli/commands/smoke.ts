import { createHmac, randomBytes } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { OperationResource } from "../../shared/api/resources.ts";
import { MINUTE, SECOND } from "../../shared/values/duration.ts";
import { type Client, connect } from "../api/client.ts";
import type { TargetOptions } from "../api/target.ts";
import type { Context } from "../context.ts";
import { toned } from "../output/printer.ts";
import { Problem } from "../problem.ts";

const PATIENCE_MS = 3 * MINUTE;

/** Tries each part of a deployment with automations of its own, which raise no alarm and are deleted afterwards. */
export async function smoke(context: Context, options: TargetOptions): Promise<void> {
  const client = await connect(context, options);
  const suffix = randomBytes(4).toString("hex");
  const names = { hook: `smoke-hook-${suffix}`, timer: `smoke-timer-${suffix}`, secret: `SMOKE_${suffix}` };
  try {
    for await (const passed of checks(client, names)) context.out.line(toned("green", "ok"), `  ${passed}`);
  } finally {
    await Promise.allSettled([
      client.delete(names.hook),
      client.delete(names.timer),
      client.deleteSecret(names.secret),
    ]);
  }
}

async function* checks(client: Client, names: Record<"hook" | "timer" | "secret", string>): AsyncGenerator<string> {
  const { hook, timer, secret } = names;
  const key = randomBytes(16).toString("hex");
  await client.setSecret(secret, key);
  await client.apply(timer, { id: timer, trigger: { type: "schedule", every: "1m" }, steps: [{ id: "a", set: 1 }] });
  const trigger = { type: "webhook", verify: { scheme: "github", secret } };
  const measure = { id: "measure", set: "{{ $length(item.text) }}" };
  const webhookUrl = (await client.apply(hook, { id: hook, trigger, steps: [measure] })).webhookUrl as string;
  // It calls the deployment's own API, which refuses it. The run is canceled before it can fail for good.
  const http = { url: new URL("/api/info", webhookUrl).href };
  const call = { id: "call", http, retry: { on: ["rejected"], delays: ["2s", "1h"] } };
  await client.apply(hook, { id: hook, trigger, steps: [measure, call] });
  yield "The API stores definitions and secrets.";

  const text = "x".repeat(100_000);
  const runId = await deliver(webhookUrl, key, { text });
  yield "A signed webhook of 100 KB is accepted.";

  const row = async (step: string): Promise<OperationResource | undefined> =>
    (await client.operations(hook, runId, undefined, 2)).find((each) => each.step === step);
  await until("No worker took the run.", async () => (await row("measure"))?.output === text.length);
  yield "A worker runs its steps.";

  await until("The step was not retried.", async () => {
    const { error, attempts } = (await row("call")) ?? {};
    if (error && error.kind !== "rejected") throw new Problem(`A step cannot call out: ${error.message}`);
    return attempts === 2;
  });
  await client.cancel(hook, runId);
  yield "A step calls out, and is retried after a delay.";

  await until(
    "The schedule did not fire.",
    async () => (await client.runs(timer, { status: "success" }, 1)).length > 0,
  );
  yield "A schedule fires.";
}

async function deliver(url: string, key: string, item: object): Promise<string> {
  const body = JSON.stringify(item);
  const signature = `sha256=${createHmac("sha256", key).update(body).digest("hex")}`;
  const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
  const response = await fetch(url, { method: "POST", headers, body });
  if (response.status !== 202) throw new Problem(`The webhook answered ${response.status}: ${await response.text()}`);
  return ((await response.json()) as { runIds: [string] }).runIds[0];
}

async function until(otherwise: string, isDone: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await isDone())) {
    if (Date.now() > deadline) throw new Problem(otherwise, 'On AWS, the saved log query "Faults" shows why.');
    await setTimeout(SECOND);
  }
}
