import { readFile } from "node:fs/promises";
import { relative } from "node:path";
import { type Plugin, transform } from "esbuild";
import { ROOT } from "./bundle.ts";

// A webhook's sender waits while the function starts, so that bundle is arranged to load no more than it must.

/**
 * Puts all that is loaded at the start into one chunk. esbuild makes a chunk for each set of entry points that share
 * code, so each module that is loaded on demand is made to share all of it.
 */
export function oneChunk(entry: string): Plugin {
  const namespace = "on-demand";
  return {
    name: "one-chunk",
    setup(build) {
      build.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
        if (kind !== "dynamic-import" || pluginData === namespace) return undefined;
        const found = await build.resolve(path, { kind, resolveDir, pluginData: namespace });
        return found.external || found.errors.length > 0 ? found : { path: relative(ROOT, found.path), namespace };
      });
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `
          import ${JSON.stringify(`./${entry}`)};
          import * as all from ${JSON.stringify(`./${path}`)};
          export * from ${JSON.stringify(`./${path}`)};
          export default Reflect.get(all, "default");`,
        resolveDir: ROOT,
      }));
    },
  };
}

/** The library requires its tables of Chinese, Japanese and Korean on first use, which bundling them would undo. */
export const charsetTablesOnDemand: Plugin = {
  name: "charset-tables-on-demand",
  setup(build) {
    build.onLoad({ filter: /multi-byte\.encodings\.json$/ }, async ({ path }) => ({
      contents: await readFile(path),
      loader: "copy",
    }));
  },
};

/** Its callers cannot wait for an `import()`, so JSONata becomes a file of its own that the first call requires. */
export const jsonataOnDemand: Plugin = {
  name: "jsonata-on-demand",
  setup(build) {
    const namespace = "jsonata";
    build.onResolve({ filter: /^jsonata(\.cjs)?$/ }, ({ path }) => ({ path, namespace }));
    build.onLoad({ filter: /^jsonata$/, namespace }, () => ({
      contents: 'let jsonata; export default (...parameters) => (jsonata ??= require("jsonata.cjs"))(...parameters);',
    }));
    build.onLoad({ filter: /\.cjs$/, namespace }, async () => {
      const { path } = await build.resolve("jsonata/jsonata.js", { kind: "require-call", resolveDir: ROOT });
      const { code } = await transform(await readFile(path), { minifyWhitespace: true, lineLimit: 200 });
      return { contents: code, loader: "copy" };
    });
  },
};

/** zod builds a schema anew to describe it, and only editors and the API's document read the descriptions. */
export const noDescriptions: Plugin = {
  name: "no-descriptions",
  setup(build) {
    build.onLoad({ filter: /shared[/\\]definition[/\\].*\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, "utf8")).replaceAll(/\.describe\(\s*"[^"\\]*",?\s*\)/g, ""),
      loader: "ts",
    }));
  },
};
