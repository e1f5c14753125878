import { randomInt } from "node:crypto";
import type { Ids } from "../ports/ids.ts";

const ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz";
const STEPS_PER_MS = 36 ** 2;

function random(length: number): string {
  let text = "";
  while (text.length < length) text += ALPHABET[randomInt(ALPHABET.length)];
  return text;
}

let last = 0;

/** Counts by the real time even under a stopped clock. The random tail keeps two processes apart. */
function sequence(): string {
  last = Math.max(last + 1, Date.now() * STEPS_PER_MS);
  return last.toString(36).padStart(11, "0") + random(7);
}

export const systemIds: Ids = { random, sequence };
