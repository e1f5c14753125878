import { createRequire } from "node:module";
import { dirname, join } from "node:path";

interface Manifest {
  version: string;
  files: string[];
  devDependencies: Record<string, string>;
}

// The package's own name leads to the same place from the sources and from the bundle.
const fromHere = createRequire(import.meta.url);

export const manifest: Manifest = fromHere("mulligan/package.json");

/** The path of something that is shipped in the package. */
export function packagePath(path: string): string {
  return join(dirname(fromHere.resolve("mulligan/package.json")), path);
}
