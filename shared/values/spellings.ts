import { percentEncode } from "./percent-encode.ts";

/** A shorter secret would match inside ordinary words, so it counts only where it stands alone, and only as written. */
const MIN_LENGTH = 4;
/** A private key as one pattern would be too large to compile. */
const MAX_PIECE = 256;
/** Each symbol makes a pattern slower to compile. No real credential has more, but a field named `token` may. */
const MAX_SYMBOLS = 400;
const CLUE_LENGTH = 12;

const SHORT_ESCAPES: Record<string, string[]> = {
  " ": ["\\+"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  '"': ["&quot;"],
  "'": ["&apos;"],
  "\n": ["\\\\n"],
  "\r": ["\\\\r"],
  "\t": ["\\\\t"],
};

export type Span = [start: number, end: number];

/** A secret in hex or base64. A base64 digit on either side may hold some of its bits, beside those of other text. */
interface Encoding {
  digits: string;
  sharesBefore?: boolean;
  sharesAfter?: boolean;
}

const DIGIT_AT_END = /(%2[BF]|\\\/|[\w+/-])$/i;
const DIGIT_AT_START = /^(%2[BF]|\\\/|[\w+/-])/i;

/** Finds a secret as it is, in base64 or hex, or with any of its characters escaped for a URL, JSON or HTML. */
export class Spellings {
  private readonly encodings: Encoding[];
  /** The longest stretch that no escaping changes. Most texts lack it, and then no pattern is ever compiled. */
  private readonly anchor: string;
  private patterns: (RegExp | string)[] | undefined;

  constructor(readonly secret: string) {
    this.encodings = secret.length < MIN_LENGTH ? [] : encodingsOf(Buffer.from(secret));
    this.anchor = secret.split(/[^a-zA-Z0-9]+/).reduce((longest, run) => (run.length > longest.length ? run : longest));
  }

  /** Short patterns, one of which matches any text that holds the secret. */
  clues(): string[] {
    const spellings = [this.anchor, ...this.encodings.map(({ digits }) => digits)];
    return spellings.map((spelling) => spelling.slice(0, CLUE_LENGTH).replace(/\W/g, "\\$&"));
  }

  /** Adds to `found` each place where the secret, or a piece of a long one, stands in `text`. */
  find(text: string, found: Span[]): void {
    if (text.length < this.secret.length) return;
    if (text.includes(this.anchor)) {
      this.patterns ??= patternsFor(this.secret);
      for (const pattern of this.patterns) findAll(pattern, text, found);
    }
    for (const encoding of this.encodings) findEncoded(encoding, text, found);
  }
}

function findAll(sought: RegExp | string, text: string, found: Span[]): void {
  if (typeof sought !== "string") {
    for (const { index, 0: match } of text.matchAll(sought)) found.push([index, index + match.length]);
    return;
  }
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + sought.length))
    found.push([at, at + sought.length]);
}

function findEncoded({ digits, sharesBefore, sharesAfter }: Encoding, text: string, found: Span[]): void {
  for (let at = text.indexOf(digits); at >= 0; at = text.indexOf(digits, at + digits.length)) {
    const end = at + digits.length;
    const [before = ""] = (sharesBefore && DIGIT_AT_END.exec(text.slice(Math.max(0, at - 3), at))) || [];
    const [after = ""] = (sharesAfter && DIGIT_AT_START.exec(text.slice(end, end + 3))) || [];
    found.push([at - before.length, end + after.length]);
  }
}

function encodingsOf(bytes: Buffer): Encoding[] {
  const hex = bytes.toString("hex");
  const base64 = [0, 1, 2].flatMap((offset) => base64Of(bytes, offset));
  return [...[...new Set([hex, hex.toUpperCase()])].map((digits) => ({ digits })), ...base64];
}

/** The base64 digits that depend on `bytes` alone, when `offset` other bytes come before them, as in `user:password`. */
function base64Of(bytes: Buffer, offset: number): Encoding[] {
  const end = offset + bytes.length;
  const whole = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  const own = whole.slice(Math.ceil((offset * 4) / 3), Math.floor((end * 4) / 3));
  const urlSafe = own.replaceAll("+", "-").replaceAll("/", "_");
  const forms = new Set([own, urlSafe, own.replaceAll("/", "\\/"), encodeURIComponent(own)]);
  return [...forms].map((digits) => ({ digits, sharesBefore: offset > 0, sharesAfter: end % 3 > 0 }));
}

function patternsFor(secret: string): (RegExp | string)[] {
  if (secret.replace(/[a-zA-Z0-9]/g, "").length > MAX_SYMBOLS) {
    return [JSON.stringify(secret).slice(1, -1), percentEncode(secret), secret];
  }
  // One pattern that let each backslash be single or double would take for ever on a run of them.
  const forms = new Set([secret.replaceAll("\\", "\\\\"), secret]);
  return [...forms].flatMap((form) => piecesOf([...form]).map(patternFor));
}

function piecesOf(chars: string[]): string[][] {
  const count = Math.ceil(chars.length / MAX_PIECE);
  const edge = (index: number): number => Math.round((index * chars.length) / count);
  return Array.from({ length: count }, (_, index) => chars.slice(edge(index), edge(index + 1)));
}

function patternFor(chars: string[]): RegExp {
  const source = chars.map(charPattern).join("");
  return new RegExp(chars.length < MIN_LENGTH ? `(?<![a-zA-Z0-9])${source}(?![a-zA-Z0-9])` : source, "g");
}

function charPattern(char: string): string {
  if (/[a-zA-Z0-9]/.test(char)) return char;
  const code = char.codePointAt(0) as number;
  const units = char.split("").map((unit) => unit.charCodeAt(0).toString(16).padStart(4, "0"));
  const bytes = [...Buffer.from(char)].map((byte) => byte.toString(16).padStart(2, "0"));
  return `(?:${[
    // The escapes come first, as each begins with a character that may itself be the last of the secret.
    bytes.map((hex) => `%(?:25)?${eitherCase(hex)}`).join(""),
    units.map((hex) => `\\\\u${eitherCase(hex)}`).join(""),
    `&#0{0,3}${code};|&#x0{0,3}${eitherCase(code.toString(16))};`,
    ...(SHORT_ESCAPES[char] ?? []),
    `${'"/'.includes(char) ? "\\\\?" : ""}${units.map((hex) => `\\u${hex}`).join("")}`,
  ].join("|")})`;
}

function eitherCase(hex: string): string {
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
