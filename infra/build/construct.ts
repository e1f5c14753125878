import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { build, type Metafile } from "esbuild";
import { NODE_BUNDLE, ROOT } from "./bundle.ts";

const OUTDIR = "dist/construct";

/** Their declarations refer to nothing else of ours. */
const PUBLIC_FILES = ["index", "mulligan", "props"].map((name) => `infra/aws/${name}.ts`);

/** Bundles the construct. CDK stays outside, since the app must bring the only copy. */
export async function buildConstruct(): Promise<Metafile> {
  const { metafile } = await build({
    ...NODE_BUNDLE,
    entryPoints: ["infra/aws/index.ts"],
    outdir: OUTDIR,
    external: ["aws-cdk-lib", "constructs"],
    metafile: true,
  });
  const declarationsOnly = ["--ignoreConfig", "--declaration", "--emitDeclarationOnly", "--noCheck", "--noResolve"];
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, ...declarationsOnly, "--outDir", OUTDIR, ...PUBLIC_FILES], {
    cwd: ROOT,
    stdio: "inherit",
  });
  return metafile;
}
