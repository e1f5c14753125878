import type { Span } from "./spellings.ts";

/** Shorter than any digest. The end tells tokens apart, since signed ones begin alike. */
const END_LENGTH = 20;
const CANDIDATE = /[\w+/=.-]{20,}/g;

/** Whether `text` has the shape of a JWT, or of a digest in hex or base64. */
export function mayBeMade(text: string): boolean {
  return /^(eyJ[\w-]+\.[\w-]+\.[\w-]+|[\w+/-]{22,128}={0,2})$/.test(text);
}

/** Tokens that expressions made. A loop can make thousands, so they are looked up, and not searched for one by one. */
export class MadeTokens {
  private readonly byEnd = new Map<string, string>();

  add(token: string): void {
    this.byEnd.set(token.slice(-END_LENGTH), token);
  }

  find(text: string, found: Span[]): void {
    if (this.byEnd.size === 0) return;
    for (const { index, 0: stretch } of text.matchAll(CANDIDATE)) {
      for (let end = END_LENGTH; end <= stretch.length; end++) {
        const token = this.byEnd.get(stretch.slice(end - END_LENGTH, end));
        if (token) found.push([index + Math.max(0, end - token.length), index + end]);
      }
    }
  }
}
