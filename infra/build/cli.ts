import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build, type Metafile } from "esbuild";
import { NODE_BUNDLE, ROOT } from "./bundle.ts";

const OUTDIR = join(ROOT, "dist/cli");
const ENTRY = join(OUTDIR, "mulligan.js");

/**
 * Bundles the command line, with a chunk for whatever is loaded on demand.
 * Chunks are named by their content and old ones are left, since a running server may yet load them.
 */
export async function buildCli(): Promise<Metafile> {
  const { outputFiles, metafile } = await build({
    ...NODE_BUNDLE,
    entryPoints: ["cli/mulligan.ts"],
    outdir: OUTDIR,
    splitting: true,
    external: [...NODE_BUNDLE.external, "libsql"],
    metafile: true,
    write: false,
  });
  await mkdir(OUTDIR, { recursive: true });
  const entryLast = outputFiles.toSorted((a, b) => Number(a.path === ENTRY) - Number(b.path === ENTRY));
  for (const { path, contents } of entryLast) {
    const draft = `${path}.${process.pid}`;
    await writeFile(draft, contents, { mode: path === ENTRY ? 0o755 : 0o644 });
    await rename(draft, path);
  }
  return metafile;
}
