import { isJsonObject, type Json } from "./json.ts";

const CREDENTIAL_NAME =
  /passw(or)?d|passphrase|(token|secret|credential|cookie)s?$|(authorization|(api|access|private|secret|subscription|auth)[-_ ]?key)$|^(x-)?(auth|pwd|jwt)$/i;
/** Language models report their usage as `max_tokens`, `totalTokens` and the like. */
const COUNT_NAME = /tokens$/i;

/** Whether a field, a header or a parameter is named like a token or a password, and holds something. */
export function isCredential(name: string, field: Json): boolean {
  if (field === null || field === "" || typeof field === "boolean" || !CREDENTIAL_NAME.test(name)) return false;
  return typeof field !== "number" || !COUNT_NAME.test(name);
}

/** The text of every such field in `value`, added to `found`. */
export function credentialsIn(value: Json, found: string[] = []): string[] {
  if (Array.isArray(value)) {
    for (const element of value) credentialsIn(element, found);
  } else if (isJsonObject(value)) {
    for (const name in value) {
      const field = value[name] as Json;
      if (typeof field === "object") credentialsIn(field, found);
      if (!isCredential(name, field)) continue;
      for (const text of [field].flat()) {
        if (typeof text === "string") found.push(...(/cookie$/i.test(name) ? cookieValues(name, text) : [text]));
      }
    }
  }
  return found;
}

function cookieValues(header: string, line: string): string[] {
  // In `Set-Cookie`, all but the first pair are attributes.
  return line.split(";", /^set/i.test(header) ? 1 : 50).map((pair) => pair.slice(pair.indexOf("=") + 1).trim());
}
