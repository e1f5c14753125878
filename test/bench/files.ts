import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { buildCli } from "../../infra/build/cli.ts";
import { startStrictS3 } from "../files/strict-s3.ts";
import { Bench, timed } from "./bench.ts";

const scale = Number(parseArgs({ options: { scale: { type: "string", default: "1" } } }).values.scale);
if (!(scale > 0) || process.platform !== "linux") {
  console.error("Usage, on Linux: npm run bench:files -- [--scale 0.1]");
  process.exit(2);
}

const top = fs.mkdtempSync(`${os.tmpdir()}/mulligan-bench-`);

function makeFiles(name: string, count: number, chunks: Buffer[]): string {
  fs.mkdirSync(`${top}/${name}`);
  for (let n = 0; n < count; n++) {
    const file = `${top}/${name}/${n}.dat`;
    for (const chunk of chunks) fs.appendFileSync(file, chunk);
    fs.utimesSync(file, 1e9, 1e9);
  }
  return `file://${top}/${name}/`;
}

/** Times one run on a fresh server with default settings, from applying the automation to the run's end. */
async function measure(title: string, from: string, action: object, count: number): Promise<number> {
  const bench = new Bench();
  const { server } = bench;
  try {
    await bench.open();
    const [idle, idleCpuMs] = [bench.residentMb(), bench.cpuMs()];
    const definition = {
      id: "bench",
      trigger: { type: "files", every: "1d", from },
      steps: [{ id: "step", ...action }],
    };
    const ms = await timed(async () => {
      await server.api("PUT", "/automations/bench", definition);
      for (; ; await sleep(100)) {
        const [run] = (await server.api("GET", "/automations/bench/runs")).items;
        if (run?.counts.success === count && run.finishedAt) return;
        if (run?.finishedAt) throw new Error(`The run failed: ${JSON.stringify(run)}\n${server.output}`);
      }
    });
    const peak = bench.server.peakMb();
    const cpu = `CPU ${((bench.cpuMs() - idleCpuMs) / 1000).toFixed(1)} s`;
    const memory = `peak ${peak.toFixed(0)} MB, ${(peak - idle).toFixed(0)} over idle`;
    console.log(
      `${title.padEnd(28)} ${(ms / 1000).toFixed(1).padStart(6)} s   ${cpu}   ${memory}   load ${os.loadavg()[0]}`,
    );
    return ms;
  } finally {
    await bench.close();
  }
}

console.log(`Node ${process.version}, ${os.availableParallelism()} ${os.arch()} cores, scale ${scale}`);
await buildCli();
const s3 = await startStrictS3();
Object.assign(process.env, s3.env);
try {
  const times = [];
  for (const count of [10_000, 100_000].map((full) => Math.ceil(full * scale))) {
    const from = makeFiles(`${count}`, count, [randomBytes(1000)]);
    times.push(
      await measure(`copy ${count} files of 1 kB`, from, { copy: { to: `file://${top}/out-${count}/` } }, count),
    );
  }
  console.log(`ten times the files took ${(times[1] / times[0]).toFixed(1)} times as long`);

  const megabytes = Math.ceil(1000 * scale);
  const large = makeFiles("large", 1, Array(megabytes).fill(randomBytes(1e6)));
  await s3.createBucket("bench");
  await measure(`copy ${megabytes} MB on disk`, large, { copy: { to: `file://${top}/copy/` } }, 1);
  await measure(`copy ${megabytes} MB to S3`, large, { copy: { to: "s3://bench/" } }, 1);
  await measure(`copy ${megabytes} MB from S3`, "s3://bench/", { copy: { to: `file://${top}/back/` } }, 1);
} finally {
  await s3.close();
  fs.rmSync(top, { recursive: true });
}
