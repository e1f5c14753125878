import type { Metafile } from "esbuild";
import { writeNotices } from "./notices.ts";

/** `npm run build` builds every part, `npm run build -- cli console` only those named. */
const PARTS: Record<string, () => Promise<Metafile | undefined>> = {
  cli: async () => (await import("./cli.ts")).buildCli(),
  console: async () => (await import("./console.ts")).buildConsole(),
  schema: async () => (await import("./schema.ts")).buildSchema(),
  lambda: async () => (await import("./lambda.ts")).buildLambdas(),
  construct: async () => (await import("./construct.ts")).buildConstruct(),
};

const named = process.argv.slice(2);
const metafiles: Metafile[] = [];
for (const name of named.length > 0 ? named : Object.keys(PARTS)) {
  const build = PARTS[name];
  if (!build) throw new Error(`There is no part "${name}". The parts are ${Object.keys(PARTS).join(", ")}.`);
  const metafile = await build();
  if (metafile) metafiles.push(metafile);
  console.error(`built ${name}`);
}
if (named.length === 0) await writeNotices(metafiles);
