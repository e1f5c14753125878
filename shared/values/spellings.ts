/** A shorter secret would match inside ordinary words, so it counts only where it stands alone, and only as written. */
const MIN_LENGTH = 4;
/** A private key as one pattern would be too large to compile. */
const MAX_PIECE = 256;
const MAX_CACHED = 2000;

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

/** Every run masks the same few secrets, and compiling a pattern costs more than using it. */
const cache = new Map<string, RegExp[]>();

/** Patterns that find `secret` as it is, in base64 or hex, or with any of its characters escaped for a URL, JSON or HTML. */
export function spellingsOf(secret: string): RegExp[] {
  let patterns = cache.get(secret);
  if (!patterns) {
    if (cache.size >= MAX_CACHED) cache.clear();
    patterns = piecesOf([...secret]).map(patternFor);
    cache.set(secret, patterns);
  }
  return patterns;
}

function piecesOf(chars: string[]): string[][] {
  const count = Math.ceil(chars.length / MAX_PIECE);
  const edge = (index: number): number => Math.round((index * chars.length) / count);
  return Array.from({ length: count }, (_, index) => chars.slice(edge(index), edge(index + 1)));
}

function patternFor(chars: string[]): RegExp {
  const escaped = chars.map(charPattern).join("");
  if (chars.length < MIN_LENGTH) return new RegExp(`(?<![a-zA-Z0-9])${escaped}(?![a-zA-Z0-9])`, "g");
  const bytes = Buffer.from(chars.join(""));
  const base64 = [0, 1, 2].map((offset) => base64Pattern(bytes, offset));
  return new RegExp([escaped, ...base64, eitherCase(bytes.toString("hex"))].join("|"), "g");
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
    `${'"/\\'.includes(char) ? "\\\\?" : ""}${units.map((hex) => `\\u${hex}`).join("")}`,
  ].join("|")})`;
}

/** The base64 digits that depend on `bytes` alone, when `offset` other bytes come before them, as in `user:password`. */
function base64Pattern(bytes: Buffer, offset: number): string {
  const digits = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  const own = digits.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  return own.replace(/[+/]/g, (digit) => (digit === "+" ? "(?:[-+]|%2[Bb])" : "(?:[_/]|%2[Ff]|\\\\/)"));
}

function eitherCase(hex: string): string {
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}
