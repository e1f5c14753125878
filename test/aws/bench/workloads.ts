import { hash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import type { Account } from "../rehearsal/account.ts";

/** What some work would be billed. */
export interface Bill {
  /** By function. */
  invocations: Record<string, number>;
  /** Calls that a function waits for, by function. */
  awaitedCalls: Record<string, number>;
  /** CPU time on the function's share of a core, by function. */
  computingMs: Record<string, number>;
  writeUnits: number;
  indexWriteUnits: number;
  readUnits: number;
  largestRowBytes: number;
  sqsRequests: number;
  /** To Scheduler, S3 and Parameter Store. */
  otherCalls: number;
  logBytes: number;
}

/** Real ids do not compress, so these do not. */
const noise = (seed: string, length: number) => hash("sha512", seed, "hex").slice(0, length);

/** 500 bytes of JSON. */
export function order(n: number) {
  const event = {
    id: `ord_${noise(`order ${n}`, 24)}`,
    type: "order.paid",
    created_at: "2027-03-01T09:41:27Z",
    customer: { id: `cus_${noise(`customer ${n}`, 14)}`, name: "Zoe Lindqvist", email: "zoe.lindqvist@example.com" },
    shipping: { street: "41 Harbour Walk", city: "Bristol", postcode: "BS1 5UH", country: "GB" },
    lines: [
      { sku: "KTL-2209-BLU", quantity: 1, price: 54.95 },
      { sku: "MUG-0417-WHT", quantity: 4, price: 8.5 },
    ],
    total: 88.95,
    currency: "GBP",
    note: "",
  };
  event.note = "Please leave the parcel with the neighbour at number 43 if nobody answers the door.".slice(
    0,
    500 - JSON.stringify(event).length,
  );
  return JSON.stringify(event);
}

type Order = { order?: "none" };

/**
 * Webhook runs of three HTTP steps, each answered with a new id. Each bill is of `together` requests, which queue up
 * before a worker takes any. The first bill, which warms caches, is left out.
 */
export async function threeStepRuns(aws: Account, count: number, more: Order = {}, together = 1) {
  const remote = await serve(aws, (n) => ({ id: noise(`record ${n}`, 16), status: "created" }));
  const id = `orders-${more.order ? "to-crm" : "in-order"}-${together}`;
  const steps = ["contact", "invoice", "message"].map((id) => ({
    id,
    http: { url: `${remote}/${id}`, json: "{{ item }}" },
  }));
  const { webhookUrl } = await apply(aws, { id, trigger: { type: "webhook" }, steps, ...more });
  const bills: Bill[] = [];
  let sent = 0;
  const round = async () => {
    for (let n = 0; n < together; n++) {
      const body = order(sent++);
      if (body.length !== 500) throw new Error(`The event has ${body.length} bytes.`);
      await post(webhookUrl, body);
    }
    await aws.advance(0);
  };
  while (bills.length <= count) bills.push(await meter(aws, round));
  const { items } = await api(aws, "GET", `/automations/${id}/runs?status=success&limit=1000`);
  if (items.length !== sent) throw new Error(`Only ${items.length} runs succeeded.`);
  return bills.slice(1);
}

/** One request of `count` items about `things` ids, and the same request again before any has been worked on. */
export async function largeWebhook(aws: Account, count: number, things: number, more: Order = {}) {
  const trigger = { type: "webhook", items: "body", key: "item.event" };
  const id = `batch-${things}-${more.order ?? "in-order"}`;
  const { webhookUrl } = await apply(aws, { id, trigger, steps: [{ id: "note", set: "{{ item }}" }], ...more });
  const item = (n: number) => ({ event: noise(`event ${n}`, 24), id: n % things, sku: "KTL-2209-BLU", quantity: n });
  const body = JSON.stringify(Array.from({ length: count }, (_, n) => item(n)));
  aws.sqs.delivery = "never";
  const first = await meter(aws, () => post(webhookUrl, body));
  const again = await meter(aws, () => post(webhookUrl, body));
  aws.sqs.delivery = "once";
  return { first, again };
}

/** What a wait of 30 days adds to a run. */
export async function monthsWait(aws: Account): Promise<Bill> {
  const billOf = async (id: string, step: object) => {
    const definition = { id, trigger: { type: "webhook" }, order: "none", steps: [{ id: "only", ...step }] };
    const { webhookUrl } = await apply(aws, definition);
    const bill = await meter(aws, async () => {
      await post(webhookUrl, order(0));
      await aws.advance(0);
      await aws.skip("30d");
    });
    return { bill, runs: (await api(aws, "GET", `/automations/${id}/runs`)).items };
  };
  const [plain, waiting] = [await billOf("plain", { set: 1 }), await billOf("waiting", { wait: "30d" })];
  if (waiting.runs[0].status !== "success") throw new Error(`The run is ${waiting.runs[0].status}.`);
  return less(waiting.bill, plain.bill);
}

async function post(url: string, body: string) {
  const response = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
  const text = await response.text();
  if (response.status !== 202) throw new Error(`The webhook was answered ${response.status}: ${text}`);
}

/** Polls, a minute apart, of a source that keeps showing the same `known` items. Sweeps count if they do more than idle. */
export async function emptyPolls(aws: Account, count: number, known: number) {
  // A process's first sweep starts cold, and also looks for automations to upgrade.
  await aws.advance("1m");
  const idle = await meter(aws, () => aws.advance("1m"));
  let polls = 0;
  const items = Array.from({ length: known }, (_, n) => ({ id: noise(`item ${n}`, 12) }));
  const remote = await serve(aws, () => ({ items, polls: ++polls }));
  const trigger = { type: "poll", every: "1m", request: { url: remote }, items: "body.items" };
  await apply(aws, { id: "new-orders", trigger, steps: [{ id: "note", set: "{{ item }}" }] });
  const bills: Bill[] = [];
  for (let n = 0; n < count; n++) bills.push(less(await meter(aws, () => aws.advance("1m")), idle));
  if (polls !== count + 1) throw new Error(`There were ${polls} polls.`);
  await api(aws, "DELETE", "/automations/new-orders");
  return { idle, bills };
}

async function meter(aws: Account, work: () => Promise<unknown>): Promise<Bill> {
  const lists = [aws.endpoint.calls, aws.lambda.invocations, aws.lambda.log, aws.lambda.computing];
  const starts = lists.map(({ length }) => length);
  await work();
  const [calls, invocations, log, computing] = lists.map((list, at) => list.slice(starts[at]));
  const sum = (field: string) => calls.reduce((total, call) => total + (call[field] ?? 0), 0);
  const each = (count: (name: string) => number) => Object.fromEntries(invocations.map((name) => [name, count(name)]));
  const awaited = calls.filter(({ operation }) => operation !== "ReceiveMessage" && operation !== "DeleteMessageBatch");
  return {
    invocations: each((name) => invocations.filter((other) => other === name).length),
    awaitedCalls: each((name) => awaited.filter(({ role }) => role === aws.lambda.find(name).role).length),
    computingMs: each((name) => computing.reduce((total, each) => total + (each.name === name ? each.ms : 0), 0)),
    writeUnits: sum("writeUnits"),
    indexWriteUnits: sum("indexWriteUnits"),
    readUnits: sum("readUnits"),
    largestRowBytes: Math.max(0, ...calls.map(({ itemBytes = 0 }) => itemBytes)),
    sqsRequests: calls.filter(({ service }) => service === "sqs").length,
    otherCalls: calls.filter(({ service }) => service !== "sqs" && service !== "dynamodb").length,
    logBytes: Buffer.byteLength(log.join("")),
  };
}

function less(bill, idle) {
  const difference = (name: string) =>
    typeof bill[name] === "number" ? bill[name] - (idle[name] ?? 0) : less(bill[name], idle[name]);
  return Object.fromEntries(Object.keys(bill).map((name) => [name, difference(name)]));
}

function serve(aws: Account, answer: (n: number) => object) {
  let n = 0;
  return aws.listen(async (request, response) => {
    await buffer(request);
    const headers = { "content-type": "application/json; charset=utf-8", "x-request-id": noise(`request ${n}`, 32) };
    response.writeHead(200, headers).end(JSON.stringify(answer(n++)));
  });
}

export async function apply(aws: Account, definition: { id: string }) {
  const automation = await api(aws, "PUT", `/automations/${definition.id}`, definition);
  await aws.advance(0);
  return automation;
}

async function api(aws: Account, method: string, path: string, body?: object) {
  const url = `${aws.url}/api${path}`;
  const text = JSON.stringify(body);
  const response = await fetch(url, { method, body: text, headers: await aws.sign(method, url, text) });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return JSON.parse((await response.text()) || "null");
}
