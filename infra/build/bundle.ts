import { fileURLToPath } from "node:url";
import type { BuildOptions } from "esbuild";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));

/** What every bundle that runs on Node has in common. */
export const NODE_BUNDLE = {
  absWorkingDir: ROOT,
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  // Names are kept, so that a stack trace can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // The licences are in THIRD-PARTY-NOTICES.txt.
  legalComments: "none",
  // ssh2 tries its optional native parts and does without them.
  external: ["cpu-features", "*.node"],
  // CommonJS libraries require Node's own modules.
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
} satisfies BuildOptions;
