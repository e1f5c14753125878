import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { FUNCTION_NAMES } from "../aws/lambda/config.ts";
import { NODE_BUNDLE, ROOT } from "./bundle.ts";

/** The SDK is bundled too: the runtime's own is older, and slower to load. */
export const LAMBDA_BUNDLE = {
  ...NODE_BUNDLE,
  target: "node24",
  splitting: true,
  outExtension: { ".js": ".mjs" },
} satisfies BuildOptions;

/** Makes a folder for each function: `index.mjs`, and a chunk for whatever it loads on demand. */
export async function buildLambdas(): Promise<Metafile> {
  const all: Metafile = { inputs: {}, outputs: {} };
  for (const name of FUNCTION_NAMES) {
    const outdir = join(ROOT, "dist/lambda", name);
    await rm(outdir, { recursive: true, force: true });
    const { metafile } = await build({
      ...LAMBDA_BUNDLE,
      entryPoints: { index: `infra/aws/lambda/${name}.ts` },
      outdir,
      metafile: true,
    });
    Object.assign(all.inputs, metafile.inputs);
    Object.assign(all.outputs, metafile.outputs);
  }
  return all;
}
