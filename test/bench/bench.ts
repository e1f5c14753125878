import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Pool } from "undici";
import { ServerProcess } from "../support/process.ts";

export const CONNECTIONS = 16;

/** A fresh server with default settings, and a sink that echoes what it is sent. */
export class Bench {
  readonly server = new ServerProcess(fs.mkdtempSync(path.join(os.tmpdir(), "mulligan-bench-")));
  /** Hears of each call that reaches the sink. */
  onCall: (path: string) => void = () => {};
  private readonly sink = http.createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      this.onCall(request.url);
      response.setHeader("content-type", "application/json").end(chunks.length > 0 ? Buffer.concat(chunks) : "[]");
    });
  });
  private pool: Pool;

  async open() {
    await once(this.sink.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");
    await this.server.start();
    this.pool = new Pool(this.server.url, { connections: CONNECTIONS });
  }

  async close() {
    await this.server.stop();
    await this.pool?.destroy();
    this.sink.close().closeAllConnections();
    fs.rmSync(this.server.data, { recursive: true });
  }

  /** Rejects at the server's first fault, after which a measure might wait for ever. */
  fault() {
    return new Promise<never>((_resolve, reject) => {
      this.server.onLine = (line) => line.includes("engine.fault") && reject(new Error(line));
    });
  }

  sinkUrl(path: string) {
    return `http://127.0.0.1:${this.sink.address().port}${path}`;
  }

  /** Gives a function that posts to the automation's webhook. */
  async applyWebhook(trigger: object, steps: object[], more = {}) {
    const definition = { id: "bench", trigger: { type: "webhook", ...trigger }, steps, ...more };
    const { pathname } = new URL((await this.server.api("PUT", "/automations/bench", definition)).webhookUrl);
    const request = { method: "POST", path: pathname, headers: { "content-type": "application/json" } };
    return async (payload: unknown) => {
      const { statusCode, body } = await this.pool.request({ ...request, body: JSON.stringify(payload) });
      const text = await body.text();
      if (statusCode !== 202) throw new Error(`The webhook answered ${statusCode}: ${text}`);
    };
  }

  /** Three calls, each sending on what the one before got back. */
  applyThreeSteps(more = {}) {
    const bodies = ["item", "steps.s0.body", "steps.s1.body"];
    const steps = bodies.map((body, n) => ({
      id: `s${n}`,
      http: { url: this.sinkUrl(`/s${n}`), json: `{{ ${body} }}` },
    }));
    return this.applyWebhook({}, steps, more);
  }

  /** The moment at which the sink has had `count` more calls to `path`. */
  arrival(path: string, count: number) {
    return new Promise<number>((resolve) => {
      this.onCall = (called) => called === path && --count === 0 && resolve(performance.now());
    });
  }

  /** Runs start in the order of their creation, so none is still queued once the newest have ended. */
  async drained() {
    const newest = async () => (await this.server.api("GET", "/automations/bench/runs?limit=250")).items;
    while ((await newest()).some(({ finishedAt }) => finishedAt === null)) await sleep(100);
  }

  /** The processor time that the server has used. Linux counts it in hundredths of a second. */
  cpuMs() {
    const fields = this.proc("stat").split(") ")[1].split(" ");
    return (Number(fields[11]) + Number(fields[12])) * 10;
  }

  residentMb() {
    return Number(/VmRSS:\s+(\d+)/.exec(this.proc("status"))[1]) / 1024;
  }

  private proc(name: string) {
    return fs.readFileSync(`/proc/${this.server.child.pid}/${name}`, "utf8");
  }
}

/** Does `work` for 0 to `count - 1`, as many at a time as there are connections. */
export async function inParallel(count: number, work: (n: number) => Promise<unknown>) {
  let next = 0;
  const lane = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, lane));
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export async function medianOf(times: number, sample: () => Promise<number>) {
  const values = [];
  while (values.length < times) values.push(await sample());
  return median(values);
}

export async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
