// Plays Lambda's Node runtime: loads a bundle, and runs one invocation at a time, at the time that it is told.
import net from "node:net";
import { pathToFileURL } from "node:url";

let now = Number(process.argv[2]);
const RealDate = Date;
globalThis.Date = new Proxy(RealDate, {
  construct: (_, parts, target) => Reflect.construct(RealDate, parts.length > 0 ? parts : [now], target),
});
RealDate.now = () => now;

// A long interval goes by that clock too, which the rehearsal may move during an invocation.
const intervals = new Set();
const real = { setInterval, clearInterval };
globalThis.setInterval = (call, ms, ...rest) => {
  if (!(ms >= 10_000)) return real.setInterval(call, ms, ...rest);
  const interval = { call, ms, at: now + ms };
  intervals.add(interval);
  return interval;
};
globalThis.clearInterval = (interval) => intervals.delete(interval) || real.clearInterval(interval);

function callIntervals() {
  for (const interval of [...intervals].filter(({ at }) => at <= now)) {
    interval.at = now + interval.ms;
    interval.call();
  }
}

const ports = JSON.parse(process.env.REHEARSAL_PORTS);
const { connect } = net;
net.connect = (options, ...rest) => connect({ ...options, port: ports[options.port] ?? options.port }, ...rest);

const [file, name] = process.env._HANDLER.split(".");
const bundle = await import(pathToFileURL(`${process.env.LAMBDA_TASK_ROOT}/${file}.mjs`));

process.on("message", async ({ event, at, timeoutMs, trace }) => {
  now = at;
  if (event === undefined) return callIntervals();
  process.env._X_AMZN_TRACE_ID = trace;
  const deadline = performance.now() + timeoutMs;
  const context = { getRemainingTimeInMillis: () => Math.floor(deadline - performance.now()) };
  const before = process.cpuUsage();
  const outcome = await bundle[name](event, context).then(
    (result) => ({ result }),
    (error) => ({ error: String(error.stack) }),
  );
  const { user, system } = process.cpuUsage(before);
  outcome.cpuMs = (user + system) / 1000;
  // On the same stream as the log, so that every line has arrived by then.
  process.stdout.write(`${JSON.stringify({ outcome })}\n`);
});
