import { credentialsIn, isCredential, maskFieldsIn } from "./credentials.ts";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";
import { Spellings } from "./spellings.ts";

const MASK = "***";

/** Only what could be a credential is looked for elsewhere: `token: "none"` must not hide every "none". */
const LEARNED_LENGTH = { min: 8, max: 4096 };
/** Ten thousand records with a token each must not cost ten thousand passes. Those fields are hidden by name anyway. */
const MAX_LEARNED = { atOnce: 16, inAll: 48 };
const MAX_CACHED = 500;

/** Senders echo the address that they post to. Known by its shape, a token stays hidden after it is rotated. */
const WEBHOOK_TOKEN = /(hooks(?:\\?\/|%2F)[a-z0-9-]{1,48}(?:\\?\/|%2F))[a-z0-9]{32}(?![a-z0-9])/g;

/** Every run of an automation masks the same few secrets. */
const cache = new Map<string, Spellings>();

/** Hides secrets in whatever is shown to people. */
export class Masker {
  private readonly secrets = new Set<string>();
  /** Oldest first. */
  private readonly learned = new Set<string>();
  /** Longest first, so that one secret inside another leaves no remainder. */
  private sought: string[] | undefined;

  constructor(secrets: Iterable<string>) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string): void {
    if (this.secrets.has(secret)) return;
    this.secrets.add(secret);
    this.sought = undefined;
  }

  /** Adds the values of credential-like fields, so that they are also hidden where they turn up under another name. */
  learn(value: Json): void {
    this.remember(credentialsIn(value));
  }

  /** Adds what an earlier masker hid in `value`, such as a token that it fetched or a secret since replaced. */
  learnHidden(value: Json, shown: Json): void {
    this.remember([...new Set(hiddenIn(value, shown))]);
  }

  private remember(candidates: string[]): void {
    const found = candidates.filter(({ length }) => length >= LEARNED_LENGTH.min && length <= LEARNED_LENGTH.max);
    for (const credential of found.slice(0, MAX_LEARNED.atOnce)) {
      if (!this.learned.delete(credential)) this.sought = undefined;
      this.learned.add(credential);
      if (this.learned.size > MAX_LEARNED.inAll) this.learned.delete(this.learned.values().next().value as string);
    }
  }

  text(text: string): string {
    return maskFieldsIn(this.withoutKnown(text), MASK);
  }

  /** Whether a secret is in `text`, apart from fields that are hidden by their name. */
  finds(text: string): boolean {
    return this.withoutKnown(text) !== text;
  }

  private withoutKnown(text: string): string {
    this.sought ??= [...new Set([...this.secrets, ...this.learned].flatMap(partsOf).flatMap(withHeaderForm))].sort(
      (a, b) => b.length - a.length,
    );
    let masked = text.includes("hooks") ? text.replace(WEBHOOK_TOKEN, `$1${MASK}`) : text;
    // No spelling is shorter than the secret.
    for (const secret of this.sought)
      if (secret.length <= masked.length) masked = spellingsOf(secret).replace(masked, MASK);
    return masked;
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
}

/** The parts of `value` that stand where `shown` has a mask. */
function* hiddenIn(value: Json | undefined, shown: Json | undefined): Generator<string> {
  if (typeof value === "string" && typeof shown === "string" && value !== shown) {
    const [start = "", ...kept] = shown.split(MASK);
    let at = start.length;
    for (const [index, text] of kept.entries()) {
      const end = index === kept.length - 1 ? value.length - text.length : value.indexOf(text, at);
      yield value.slice(at, end);
      at = end + text.length;
    }
  } else if (Array.isArray(value) && Array.isArray(shown)) {
    for (const [index, element] of value.entries()) yield* hiddenIn(element, shown[index]);
  } else if (isJsonObject(value) && isJsonObject(shown)) {
    for (const name in value) yield* hiddenIn(value[name], shown[name]);
  }
}

function spellingsOf(secret: string): Spellings {
  if (cache.size >= MAX_CACHED) cache.clear();
  if (!cache.has(secret)) cache.set(secret, new Spellings(secret));
  return cache.get(secret) as Spellings;
}

/** The secret, and what a remote echoes without the rest: the token of `Bearer TOKEN`, or a URL's path and parameters. */
function partsOf(secret: string): string[] {
  const whole = secret.trim();
  if (whole === "") return [];
  const url = /^https?:\/\//i.test(whole) ? URL.parse(whole) : null;
  const parts = url
    ? [
        url.pathname,
        url.password,
        ...url.pathname.split("/").filter(({ length }) => length >= 20),
        ...url.searchParams.values(),
      ]
    : (/^(?:bearer|basic|token|bot) +(\S+)$/i.exec(whole)?.slice(1) ?? []);
  return [whole, ...parts.filter(({ length }) => length >= LEARNED_LENGTH.min)];
}

/** A header goes out as UTF-8, and most servers read it as latin1. */
function withHeaderForm(secret: string): string[] {
  return /[\x80-\uffff]/.test(secret) ? [secret, Buffer.from(secret).toString("latin1")] : [secret];
}
