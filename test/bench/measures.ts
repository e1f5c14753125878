import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../shared/values/duration.ts";
import { Bench, inParallel, median, medianOf, timed } from "./bench.ts";

type Measure = (bench: Bench, sized: (full: number) => number) => Promise<Record<string, number>>;

let lastId = 0;
const event = (id = ++lastId) => ({ id, email: `customer${id}@example.com`, total: 129.5 });

/** Gives a function that times one round, from its first request to its last run's last call. */
async function roundsOf(bench: Bench, runs: number, { ids = 0, ...more } = {}) {
  const post = await bench.applyThreeSteps(more);
  const send = (n: number) => post(ids > 0 ? event(n % ids) : event());
  const round = async () => {
    const ms = await timed(() => Promise.all([bench.arrival("/s2", runs), inParallel(runs, send)]));
    await bench.drained();
    return (runs / ms) * SECOND;
  };
  await round();
  return round;
}

const throughput: Measure = async (bench, sized) => {
  const figures = {};
  const runs = sized(3000);
  const loads = { "each with an id of its own": {}, "over 20 ids": { ids: 20 }, "order: none": { order: "none" } };
  for (const [name, load] of Object.entries(loads)) {
    const round = await roundsOf(bench, runs, load);
    const cpu = bench.cpuMs();
    figures[`three-step runs a second, ${name}`] = await medianOf(5, round);
    figures[`CPU ms a run, ${name}`] = (bench.cpuMs() - cpu) / (5 * runs);
  }
  return { ...figures, "MB afterwards": bench.residentMb() };
};

const latency: Measure = async (bench, sized) => {
  const post = await bench.applyThreeSteps();
  const lone = async () => {
    await sleep(100);
    const start = performance.now();
    const [arrived] = await Promise.all([bench.arrival("/s0", 1), post(event())]);
    return arrived - start;
  };
  await Promise.all([bench.arrival("/s2", 100), inParallel(100, (n) => post(event(n)))]);
  return { "ms from a lone webhook to its first step, median": await medianOf(sized(100), lone) };
};

const idle: Measure = async (bench) => {
  const post = await bench.applyThreeSteps();
  await Promise.all([bench.arrival("/s2", 1), post(event(0))]);
  await sleep(5 * SECOND);
  return { "MB resident, five seconds after one run": bench.residentMb() };
};

const start: Measure = async (bench) => {
  await bench.applyThreeSteps();
  const restart = async () => {
    await bench.server.stop("SIGTERM");
    return timed(() => bench.server.start());
  };
  return { "ms from spawn to listening, median": await medianOf(9, restart) };
};

/** The stored runs are real ones, made quickly: 250 to a request, and a step that calls nothing. */
async function fill(bench: Bench, count: number) {
  const post = await bench.applyWebhook({ items: "body" }, [{ id: "keep", set: "{{ [item, item, item] }}" }]);
  for (let left = Math.ceil(count / 250); left > 0; left -= 40) {
    await inParallel(Math.min(40, left), () => post(Array.from({ length: 250 }, () => event())));
    await bench.drained();
  }
}

/** Two servers take turns, so that whatever else slows the machine slows both. */
const stored: Measure = async (large, sized) => {
  const small = new Bench();
  try {
    await small.open();
    const sides = [
      { bench: small, count: sized(100_000), rates: [] },
      { bench: large, count: sized(1_000_000), rates: [] },
    ];
    await Promise.all(sides.map(({ bench, count }) => fill(bench, count)));
    const rounds = [await roundsOf(small, sized(3000)), await roundsOf(large, sized(3000))];
    for (let turn = 0; turn < 7; turn++) {
      for (const [side, { rates }] of sides.entries()) rates.push(await rounds[side]());
    }
    const figures = {};
    for (const { bench, count, rates } of sides) {
      const page = () => timed(() => bench.server.api("GET", "/automations/bench/runs?limit=100"));
      figures[`runs a second, ${count} stored`] = median(rates);
      figures[`ms for a page of 100 runs, ${count} stored`] = await medianOf(200, page);
    }
    return figures;
  } finally {
    await small.close();
  }
};

/** Each automation polls every minute. Its second poll is late by whatever it comes after the time that the API gave. */
const polls: Measure = async (bench, sized) => {
  const count = sized(10_000);
  const arrivals = Array.from({ length: count }, () => []);
  bench.onCall = (path) => arrivals[Number(path.slice(1))].push(Date.now());
  const reached = async (polls: number) => {
    const end = Date.now() + 2 * MINUTE;
    while (Date.now() < end && arrivals.some(({ length }) => length < polls)) await sleep(100);
  };
  await inParallel(count, (n) => {
    const trigger = { type: "poll", every: "1m", request: { url: bench.sinkUrl(`/${n}`) } };
    return bench.server.api("PUT", `/automations/${n}`, { id: `${n}`, trigger, steps: [{ id: "keep", set: 1 }] });
  });
  await reached(1);
  await sleep(SECOND);
  const due = (await bench.server.list("/automations")).map(({ id, nextFireAt }) => [id, Date.parse(nextFireAt)]);

  await sleep(SECOND);
  const quietMs = Math.min(...due.map(([, time]) => time)) - Date.now() - SECOND;
  if (quietMs < SECOND) throw new Error("Applying took a whole interval, so there is no quiet time to measure.");
  const cpuBefore = bench.cpuMs();
  await sleep(quietMs);
  const cpuAfter = bench.cpuMs();

  await reached(2);
  const late = due.map(([id, time]) => (arrivals[id][1] ?? Infinity) - time);
  return {
    [`of ${count} automations fired again`]: late.filter(Number.isFinite).length,
    "ms late, median": median(late),
    "ms late, at worst": Math.max(...late),
    "CPU ms a poll": (bench.cpuMs() - cpuAfter) / count,
    "% of a core between ticks": (100 * (cpuAfter - cpuBefore)) / quietMs,
    "MB resident": bench.residentMb(),
  };
};

/** All events have one id. The first fails and holds the key, so the rest queue behind it until it is dismissed. */
const queue: Measure = async (bench, sized) => {
  const figures = {};
  const steps = [{ id: "send", http: { url: bench.sinkUrl("/{{ item.path }}"), json: "{{ item }}" } }];
  const post = await bench.applyWebhook({ items: "body" }, steps, { order: { onFailure: "hold" } });
  const batch = Array(250).fill({ id: 1, path: "send" });
  for (const wanted of [sized(5000), sized(50_000)]) {
    const count = Math.ceil(wanted / batch.length) * batch.length;
    await post([{ id: 1 }]);
    await bench.drained();
    const [blocker] = (await bench.server.api("GET", "/automations/bench/runs?limit=1")).items;
    for (let sent = 0; sent < count; sent += batch.length) await post(batch);
    // Each run looks at its line once, which belongs to queueing and not to draining.
    for (let cpu = -Infinity; bench.cpuMs() - cpu > 50; await sleep(SECOND)) cpu = bench.cpuMs();
    const cpu = bench.cpuMs();
    const dismiss = () => bench.server.api("POST", `/automations/bench/runs/${blocker.id}/dismiss`, {});
    const ms = await timed(() => Promise.all([bench.arrival("/send", count), dismiss()]));
    figures[`seconds to drain ${count} events of one key`] = ms / SECOND;
    figures[`CPU ms each, of ${count}`] = (bench.cpuMs() - cpu) / count;
    await bench.drained();
  }
  return figures;
};

const waiting: Measure = async (bench, sized) => {
  const count = sized(100_000);
  const post = await bench.applyWebhook({}, [
    { id: "first", http: { url: bench.sinkUrl("/first"), json: "{{ item }}" } },
    { id: "later", wait: "30d" },
  ]);
  await Promise.all([bench.arrival("/first", count), inParallel(count, (n) => post({ n }))]);
  const peakMb = bench.server.peakMb();
  await sleep(30_000);
  const before = bench.cpuMs();
  await sleep(60_000);
  return {
    [`% of a core, with ${count} runs waiting`]: (bench.cpuMs() - before) / 600,
    "MB resident": bench.residentMb(),
    "MB at most, while they arrived": peakMb,
  };
};

export const MEASURES = { throughput, latency, idle, start, stored, polls, queue, waiting };
