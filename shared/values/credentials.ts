import { isJsonObject, type Json } from "./json.ts";

const CREDENTIAL_NAME =
  /passw(or)?d|passphrase|(token|secret|credential|cookie)s?$|(authorization|(api|access|private|secret|subscription|auth)[-_ ]?key)$|^(x-)?(auth|pwd|jwt)$/i;
/** Language models report their usage as `max_tokens`, `totalTokens` and the like. */
const COUNT_NAME = /tokens$/i;
/** `"name": "text`. Nothing has to follow the text, so no match is ever tried twice and one cut short counts too. */
const FIELD_IN_TEXT = /("([\w .-]{1,64})"\s*:\s*")([^"\\]*(?:\\.[^"\\]*){0,1000})/g;

/** Whether a field, a header or a parameter is named like a token or a password, and holds something. */
export function isCredential(name: string, field: Json): boolean {
  if (field === null || field === "" || typeof field === "boolean" || !CREDENTIAL_NAME.test(name)) return false;
  return typeof field !== "number" || !COUNT_NAME.test(name);
}

/** The text of every such field in `value`, and then all text below them, which is less sure to be secret. */
export function credentialsIn(value: Json): string[] {
  const [direct, below]: [string[], string[]] = [[], []];
  const search = (part: Json, name: string, enclosed: boolean): void => {
    if (typeof part === "string") {
      if (isCredential(name, part)) direct.push(...(/cookie$/i.test(name) ? cookieValues(name, part) : [part]));
      else if (enclosed) below.push(part);
      else if (part.includes('"')) {
        for (const [, , field = "", text = ""] of part.matchAll(FIELD_IN_TEXT))
          if (isCredential(field, text)) direct.push(text.replace(/\\(["\\/])/g, "$1"));
      }
    } else if (Array.isArray(part)) {
      for (const element of part) search(element, name, enclosed);
    } else if (isJsonObject(part)) {
      const encloses = enclosed || isCredential(name, part);
      for (const field in part) search(part[field] as Json, field, encloses);
    }
  };
  search(value, "", false);
  return direct.concat(below);
}

/** Hides such fields in JSON that is only text, as it is when a server labels it wrongly. */
export function maskFieldsIn(text: string, mask: string): string {
  if (!text.includes('"')) return text;
  return text.replace(FIELD_IN_TEXT, (whole, start, name, field) => (isCredential(name, field) ? start + mask : whole));
}

function cookieValues(header: string, line: string): string[] {
  // In `Set-Cookie`, all but the first pair are attributes.
  return line.split(";", /^set/i.test(header) ? 1 : 50).map((pair) => pair.slice(pair.indexOf("=") + 1).trim());
}
