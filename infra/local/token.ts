import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { OWNER_ONLY } from "../../shared/adapters/local/data-folder.ts";

/** The token that was given, or else the one in the data folder, which the first start makes. */
export function settleToken(data: string, given: string | undefined): string {
  const token = given?.trim() || keptToken(path.join(data, "token"));
  if (!/^[ -~]+$/.test(token)) throw new Error("The API token must be printable ASCII, since it travels in a header.");
  return token;
}

function keptToken(file: string): string {
  const kept = fs.existsSync(file) && fs.readFileSync(file, "utf8").trim();
  if (kept) return kept;
  const token = randomBytes(24).toString("hex");
  fs.writeFileSync(file, `${token}\n`, { mode: OWNER_ONLY, flush: true });
  return token;
}
