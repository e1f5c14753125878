import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { FUNCTION_NAMES, type FunctionName } from "../aws/lambda/config.ts";
import { NODE_BUNDLE, ROOT } from "./bundle.ts";
import { charsetTablesOnDemand, jsonataOnDemand, noDescriptions, oneChunk } from "./cold-start.ts";

/** The SDK is bundled too: the runtime's own is older, and slower to load. */
export const LAMBDA_BUNDLE = {
  ...NODE_BUNDLE,
  target: "node24",
  splitting: true,
  outExtension: { ".js": ".mjs" },
} satisfies BuildOptions;

export function bundleOptions(name: FunctionName): BuildOptions {
  const index = `infra/aws/lambda/${name}.ts`;
  const plugins = name === "webhook" ? [oneChunk(index), charsetTablesOnDemand, jsonataOnDemand, noDescriptions] : [];
  return { ...LAMBDA_BUNDLE, entryPoints: { index }, plugins };
}

/** Makes a folder for each function: `index.mjs`, and a chunk for whatever it loads on demand. */
export async function buildLambdas(): Promise<Metafile> {
  const all: Metafile = { inputs: {}, outputs: {} };
  for (const name of FUNCTION_NAMES) {
    const outdir = join(ROOT, "dist/lambda", name);
    await rm(outdir, { recursive: true, force: true });
    const { metafile } = await build({ ...bundleOptions(name), outdir, metafile: true });
    Object.assign(all.inputs, metafile.inputs);
    Object.assign(all.outputs, metafile.outputs);
  }
  return all;
}
