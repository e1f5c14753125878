import os from "node:os";
import { parseArgs } from "node:util";
import { buildCli } from "../../infra/build/cli.ts";
import { Bench } from "./bench.ts";
import { MEASURES } from "./measures.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: "string", default: "1" } },
});
const scale = Number(values.scale);
const known = Object.keys(MEASURES);
if (!(scale > 0) || positionals.some((name) => !known.includes(name)) || process.platform !== "linux") {
  console.error(`Usage, on Linux: npm run bench -- [${known.join("|")} ...] [--scale 0.1]`);
  process.exit(2);
}

console.log(
  `Node ${process.version}, ${os.availableParallelism()} ${os.arch()} cores, load ${os.loadavg()[0]}, scale ${scale}`,
);
await buildCli();
for (const name of positionals.length > 0 ? positionals : known) {
  const bench = new Bench();
  try {
    await bench.open();
    const figures = await Promise.race([MEASURES[name](bench, (full) => Math.ceil(full * scale)), bench.fault()]);
    console.log(`\n${name}`);
    for (const [what, figure] of Object.entries(figures)) {
      console.log(`${figure.toFixed(figure < 100 ? 2 : 0).padStart(10)}  ${what}`);
    }
  } finally {
    await bench.close();
  }
}
