import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/**
 * Bundles the command line, with a chunk for whatever is loaded on demand.
 * Chunks are named by their content and old ones are left, since a running server may yet load them.
 */
export async function buildCli(outdir: string = join(ROOT, "dist/cli")): Promise<void> {
  const { outputFiles } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["cli/mulligan.ts"],
    outdir,
    write: false,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    mainFields: ["module", "main"],
    // Names are kept, so that a stack trace can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    // ssh2 tries its optional native parts and does without them.
    external: ["libsql", "cpu-features", "*.node"],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  });
  await mkdir(outdir, { recursive: true });
  const entry = join(outdir, "mulligan.js");
  const entryLast = outputFiles.toSorted((a, b) => Number(a.path === entry) - Number(b.path === entry));
  for (const { path, contents } of entryLast) {
    await writeFile(`${path}.new`, contents, { mode: path === entry ? 0o755 : 0o644 });
    await rename(`${path}.new`, path);
  }
}
