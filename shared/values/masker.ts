import { isJsonObject, type Json, type JsonObject } from "./json.ts";
import { spellingsOf } from "./spellings.ts";

export const MASK = "***";

/** A field's value is looked for elsewhere only if it could be a credential: `token: "none"` must not hide every "none". */
const LEARNED_LENGTH = { min: 8, max: 4096 };
/** A page of ten thousand records with a token each must not cost ten thousand passes. Those fields are hidden anyway. */
const MAX_LEARNED = 100;

const CREDENTIAL_NAME =
  /passw(or)?d|passphrase|(token|secret|credential|cookie)s?$|(authorization|(api|access|private|secret|subscription|auth)[-_ ]?key)$|^(x-)?(auth|pwd|jwt)$/i;
/** Language models report their usage as `max_tokens`, `totalTokens` and the like. */
const COUNT_NAME = /tokens$/i;

export function isCredentialName(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}

/** Hides secrets in whatever is shown to people. */
export class Masker {
  private readonly secrets = new Set<string>();
  private learned = 0;
  /** Built on first use, longest secret first, so that one secret inside another leaves no remainder. */
  private patterns: RegExp[] | undefined;

  constructor(secrets: Iterable<string>) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string): void {
    const whole = secret.trim();
    if (whole === "" || this.secrets.has(whole)) return;
    this.secrets.add(whole);
    for (const part of partsOf(whole)) if (part.length >= LEARNED_LENGTH.min) this.secrets.add(part);
    this.patterns = undefined;
  }

  /** Adds the values of credential-like fields, so that they are also hidden where they turn up under another name. */
  learn(value: Json): void {
    if (Array.isArray(value)) {
      for (const element of value) this.learn(element);
    } else if (isJsonObject(value)) {
      for (const name in value) {
        const field = value[name] as Json;
        if (typeof field === "object") this.learn(field);
        if (isCredentialName(name)) this.learnField(name, field);
      }
    }
  }

  text(text: string): string {
    this.patterns ??= [...this.secrets].sort((a, b) => b.length - a.length).flatMap(spellingsOf);
    return this.patterns.reduce((masked, pattern) => masked.replace(pattern, MASK), text);
  }

  /** The same object if nothing was masked. */
  json(value: Json): Json {
    if (typeof value === "string") return this.text(value);
    if (value === null || value === undefined || typeof value === "boolean") return value;
    if (isJsonObject(value)) return this.object(value);
    if (Array.isArray(value)) {
      const masked = value.map((element) => this.json(element));
      return masked.some((element, index) => element !== value[index]) ? masked : value;
    }
    return this.secrets.size > 0 && this.secrets.has(String(value)) ? MASK : value;
  }

  private object(value: JsonObject): JsonObject {
    let changed = false;
    const fields = Object.entries(value).map(([name, field]): [string, Json] => {
      const masked: [string, Json] = [this.text(name), isCredential(name, field) ? MASK : this.json(field)];
      changed ||= masked[0] !== name || masked[1] !== field;
      return masked;
    });
    return changed ? Object.fromEntries(fields) : value;
  }

  private learnField(name: string, field: Json): void {
    const texts = [field].flat().filter((text) => typeof text === "string");
    for (const text of /cookie$/i.test(name) ? texts.flatMap((line) => cookieValues(name, line)) : texts) {
      if (this.learned >= MAX_LEARNED || this.secrets.has(text)) continue;
      if (text.length < LEARNED_LENGTH.min || text.length > LEARNED_LENGTH.max) continue;
      this.learned++;
      this.add(text);
    }
  }
}

function isCredential(name: string, field: Json): boolean {
  if (field === null || field === "" || typeof field === "boolean" || !isCredentialName(name)) return false;
  return typeof field !== "number" || !COUNT_NAME.test(name);
}

/** What a remote echoes without the rest: the token of `Bearer TOKEN`, or the path, password and parameters of a URL. */
function partsOf(secret: string): string[] {
  if (!/^https?:\/\//i.test(secret) || !URL.canParse(secret)) {
    return /^(?:bearer|basic|token|bot) +(\S+)$/i.exec(secret)?.slice(1) ?? [];
  }
  const { pathname, password, searchParams } = new URL(secret);
  const longSegments = pathname.split("/").filter((segment) => segment.length >= 20);
  return [pathname, password, ...longSegments, ...searchParams.values()];
}

function cookieValues(header: string, line: string): string[] {
  // In `Set-Cookie`, all but the first pair are attributes.
  return line.split(";", /^set/i.test(header) ? 1 : undefined).map((pair) => pair.slice(pair.indexOf("=") + 1).trim());
}
