import { hash } from "node:crypto";

/** A name for `parts` that is safe in keys, URLs and command lines. The default length keeps 96 bits. */
export function digest(parts: readonly (string | number)[], length = 24): string {
  return hash("sha256", JSON.stringify(parts), "hex").slice(0, length);
}
