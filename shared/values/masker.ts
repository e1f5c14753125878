import { unescape as percentDecode } from "node:querystring";
import { LRUCache } from "lru-cache";
import { credentialsIn, isCredential, maskFieldsIn } from "./credentials.ts";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";
import { MadeTokens, mayBeMade } from "./made-tokens.ts";
import { type Span, Spellings } from "./spellings.ts";

const MASK = "***";

/** Only what could be a credential is looked for elsewhere: `token: "none"` must not hide every "none". */
const LEARNED_LENGTH = { min: 8, max: 4096 };
/** Ten thousand records with a token each must not cost ten thousand passes. Those fields are hidden by name anyway. */
const MAX_LEARNED = { atOnce: 16, inAll: 48 };
/** A pattern for all secrets at once takes as long to compile as this many texts take to search one secret at a time. */
const TEXTS_BEFORE_SIEVE = 200;

/** Senders echo the address that they post to. Known by its shape, a token stays hidden after it is rotated. */
const WEBHOOK_TOKEN = /(hooks(?:\\?\/|%2F)[a-z0-9-]{1,48}(?:\\?\/|%2F))[a-z0-9]{32}(?![a-z0-9])/g;

/** Whoever has it can answer in another's name. */
const CALLBACK_ID = /(callbacks(?:\\?\/|%2F))[a-z0-9]{10}[a-f0-9]{44}/g;

/** Mail and PEM break base64 into lines of 60 digits or more. In JSON that was not parsed, the break is escaped. */
const BASE64_BREAK = /(?:\r?\n|(?:\\r)?\\n)(?<=[\w+/]{60}(?:\r?\n|(?:\\r)?\\n))/g;

/** Every run of an automation masks the same few secrets. */
const spellings = new LRUCache<string, Spellings>({ max: 500, memoMethod: (secret) => new Spellings(secret) });

/** Hides secrets in whatever is shown to people. */
export class Masker {
  private readonly secrets = new Set<string>();
  /** Oldest first. */
  private readonly learned = new Set<string>();
  private readonly made = new MadeTokens();
  private readonly latestMade = new Set<string>();
  private search: Search | undefined;

  constructor(secrets: Iterable<string>) {
    for (const secret of secrets) this.add(secret);
  }

  add(secret: string): void {
    if (this.secrets.has(secret)) return;
    this.secrets.add(secret);
    this.search = undefined;
  }

  /** Adds a signature or the like. All are hidden as they are, and the latest also in their other spellings. */
  addMade(token: string): void {
    this.made.add(token);
    // Many APIs want hex in capitals.
    if (/^[\da-f]+$/.test(token)) this.made.add(token.toUpperCase());
    this.remember([token].filter(isLearnable), this.latestMade, MAX_LEARNED.atOnce);
  }

  /** Adds the values of credential-like fields, so that they are also hidden where they turn up under another name. */
  learn(value: Json): void {
    this.remember(credentialsIn(value, isLearnable, MAX_LEARNED.atOnce));
  }

  /** Adds what an earlier masker hid in `value`, such as a token that it fetched or a secret since replaced. */
  learnHidden(value: Json, shown: Json): void {
    const hidden = [...hiddenIn(value, shown, new Set())].filter(isLearnable);
    this.remember(hidden.slice(0, MAX_LEARNED.atOnce));
    // A step may have made a token for each of many records.
    if (hidden.length > MAX_LEARNED.atOnce) for (const token of hidden.filter(mayBeMade)) this.made.add(token);
  }

  /** The tokens in `text` that expressions may have made, for a later masker to add. */
  madeIn(text: string): string[] {
    const found: Span[] = [];
    this.made.find(text, found);
    const learned = [...this.learned].filter((token) => text.includes(token) && mayBeMade(token));
    return [...new Set([...found.map((span) => text.slice(...span)), ...learned])];
  }

  private remember(found: string[], known = this.learned, limit = MAX_LEARNED.inAll): void {
    for (const credential of found) {
      if (!known.delete(credential)) this.search = undefined;
      known.add(credential);
      if (known.size > limit) known.delete(known.values().next().value as string);
    }
  }

  text(text: string): string {
    return maskFieldsIn(this.withoutKnown(text), MASK);
  }

  /** Whether a secret is in `text`, apart from fields that are hidden by their name. */
  finds(text: string): boolean {
    return this.withoutKnown(text) !== text;
  }

  /** Like `finds`, but for what is in `text` as it is. That needs no preparing, so it can be asked after each `addMade`. */
  holds(text: string): boolean {
    const known = [...this.secrets, ...this.learned, ...this.latestMade];
    return known.some((secret) => secret !== "" && text.includes(secret));
  }

  private withoutKnown(text: string): string {
    this.search ??= new Search([...this.secrets, ...this.learned, ...this.latestMade]);
    const known = text.includes("hooks") ? text.replace(WEBHOOK_TOKEN, `$1${MASK}`) : text;
    const rest = text.includes("callbacks") ? known.replace(CALLBACK_ID, `$1${MASK}`) : known;
    const found: Span[] = [];
    this.search.find(rest, found);
    this.search.findAcrossLines(rest, found);
    this.made.find(rest, found);
    return withMasks(rest, found);
  }

  /** Copies only what leads to a mask, so it gives the same object if nothing was masked. */
  json(value: Json): Json {
    if (typeof value === "string") return this.text(value);
    if (value === null || value === undefined || typeof value === "boolean") return value;
    if (isJsonObject(value)) return this.object(value);
    if (Array.isArray(value)) return this.list(value);
    return this.secrets.size > 0 && this.secrets.has(String(value)) ? MASK : value;
  }

  private list(value: Json[]): Json[] {
    let copy: Json[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const shown = this.json(value[index] as Json);
      if (shown === value[index]) continue;
      copy ??= [...value];
      copy[index] = shown;
    }
    return copy ?? value;
  }

  private object(value: JsonObject): JsonObject {
    let copy: JsonObject | undefined;
    let hidesName = false;
    for (const name in value) {
      const field = value[name] as Json;
      const shown = isCredential(name, field) ? MASK : this.json(field);
      hidesName ||= this.text(name) !== name;
      if (shown === field) continue;
      copy ??= { ...value };
      copy[name] = shown;
    }
    if (!hidesName) return copy ?? value;
    return Object.fromEntries(Object.entries(copy ?? value).map(([name, field]) => [this.text(name), field]));
  }
}

/** Looks for some secrets, with their parts, in every spelling. */
class Search {
  /** Longest first. */
  private readonly sought: Spellings[];
  /** Passes over most texts in one look, however many secrets there are. */
  private sieve: RegExp | undefined;
  private searched = 0;

  constructor(secrets: string[]) {
    this.sought = [...new Set(secrets.flatMap(partsOf).flatMap(withHeaderForm))]
      .sort((a, b) => b.length - a.length)
      .map((secret) => spellings.memo(secret));
  }

  find(text: string, found: Span[]): void {
    // No spelling is shorter than the secret.
    if (text.length < (this.sought.at(-1)?.secret.length ?? Infinity)) return;
    if (++this.searched > TEXTS_BEFORE_SIEVE) {
      this.sieve ??= new RegExp(this.sought.flatMap((secret) => secret.clues()).join("|"));
      if (!this.sieve.test(text)) return;
    }
    for (const secret of this.sought) secret.find(text, found);
  }

  findAcrossLines(text: string, found: Span[]): void {
    if (this.sought.length === 0) return;
    const breaks = [...text.matchAll(BASE64_BREAK)];
    if (breaks.length === 0) return;
    const joined: Span[] = [];
    this.find(text.replace(BASE64_BREAK, ""), joined);
    let [passed, shift] = [0, 0];
    for (const [start, end] of joined.sort(([a], [b]) => a - b)) {
      for (let next = breaks[passed]; next && next.index <= start + shift; next = breaks[++passed])
        shift += next[0].length;
      let stop = end + shift;
      for (let at = passed, next = breaks[at]; next && next.index < stop; next = breaks[++at]) stop += next[0].length;
      found.push([start + shift, stop]);
    }
  }
}

/** All are found before any is masked. Secrets overlap, and what one mask left of another would not be recognised. */
function withMasks(text: string, found: Span[]): string {
  if (found.length === 0) return text;
  let [masked, from] = ["", 0];
  for (const [start, end] of found.sort(([a], [b]) => a - b)) {
    if (start >= from) masked += text.slice(from, start) + MASK;
    from = Math.max(from, end);
  }
  return masked + text.slice(from);
}

function isLearnable({ length }: string): boolean {
  return length >= LEARNED_LENGTH.min && length <= LEARNED_LENGTH.max;
}

/** Adds to `found` the parts of `value` that stand where `shown` has a mask. */
function hiddenIn(value: Json | undefined, shown: Json | undefined, found: Set<string>): Set<string> {
  if (value === shown) return found;
  if (typeof value === "string" && typeof shown === "string") {
    const [start = "", ...kept] = shown.split(MASK);
    let at = start.length;
    for (const [index, text] of kept.entries()) {
      const end = index === kept.length - 1 ? value.length - text.length : value.indexOf(text, at);
      found.add(value.slice(at, end));
      at = end + text.length;
    }
  } else if (Array.isArray(value) && Array.isArray(shown)) {
    for (let index = 0; index < value.length; index++) hiddenIn(value[index], shown[index], found);
  } else if (isJsonObject(value) && isJsonObject(shown)) {
    for (const name in value) hiddenIn(value[name], shown[name], found);
  }
  return found;
}

/** The secret, and what a remote echoes without the rest. */
function partsOf(secret: string): string[] {
  const whole = secret.trim();
  if (whole === "") return [];
  const url = /^[a-z][a-z\d+]*:\/\//i.test(whole) ? URL.parse(whole) : null;
  if (url) {
    const segments = url.pathname.split("/").filter(({ length }) => length >= 20);
    const login = halvesOf(`${percentDecode(url.username)}:${percentDecode(url.password)}`);
    return [whole, ...login, ...[url.pathname, ...segments, ...url.searchParams.values()].filter(isLearnable)];
  }
  const [, scheme = "", token] = /^(bearer|basic|token|bot) +(\S+)$/i.exec(whole) ?? [];
  if (token === undefined) return [whole, ...halvesOf(whole), ...credentialsIn(whole, isLearnable, MAX_LEARNED.atOnce)];
  const login = /^basic$/i.test(scheme) ? Buffer.from(token, "base64").toString() : token;
  return [whole, ...[token].filter(isLearnable), ...halvesOf(login)];
}

/** Of `user:password`. Either can be the key: Stripe's is the user, and Freshdesk's password is a mere `X`. */
function halvesOf(login: string): string[] {
  const [, user = "", password = ""] = /^([^\s:"]*):(.*)$/.exec(login) ?? [];
  return [...[user].filter(isLearnable), ...(password.length >= 4 ? [password] : [])];
}

/** A header goes out as UTF-8, and most servers read it as latin1. */
function withHeaderForm(secret: string): string[] {
  return /[\x80-\uffff]/.test(secret) ? [secret, Buffer.from(secret).toString("latin1")] : [secret];
}
