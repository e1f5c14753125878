/** `npm run build` builds every part, `npm run build -- cli console` only those named. */
const PARTS: Record<string, () => Promise<unknown>> = {
  cli: async () => (await import("./cli.ts")).buildCli(),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
for (const name of names) {
  const build = PARTS[name];
  if (!build) throw new Error(`There is no part "${name}". The parts are ${Object.keys(PARTS).join(", ")}.`);
  await build();
  console.error(`built ${name}`);
}
