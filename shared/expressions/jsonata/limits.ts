import { getHeapSpaceStatistics } from "node:v8";
import { createContext, Script } from "node:vm";
import { LongNumber } from "../../values/long-number.ts";
import { processor } from "../scope.ts";

const MIB = 1024 * 1024;
export const TIME_LIMIT_MS = 1000;
const MEMORY_LIMIT = 128 * MIB;
/** Above the largest response, even in base64. */
const SIZE_LIMIT = 32 * MIB;
export const LIST_LIMIT = 1_000_000;
/** JSONata takes quadratic time over some pictures, and cannot be stopped meanwhile. */
const PICTURE_LIMIT = 1000;
/** Nor can a search for text in text. At worst it takes the product of their lengths, and this is nearly a second. */
const SEARCH_LIMIT = 5e9;

/** Nearly every expression ends within this, even when others are evaluated in between. */
export const SHORT_TRY_MS = 10;

export class Overrun extends Error {
  constructor() {
    super("it ran longer than the time limit of 1 s for one expression");
  }
}

/** What one try at an expression may still use. */
export class Meter {
  /** The meter of the evaluation that moved last, for the places where JSONata hands over no context. */
  static current: Meter;
  /** A simulation turns this off, since what it does must not depend on how busy the machine is. */
  static isTimed = true;
  private static ticks = 0;

  /** A check for steps so small that reading the clock at each would be most of their cost. */
  static tick(): void {
    if (++Meter.ticks % 64 === 0) Meter.current.check();
  }

  private readonly deadline: number;
  private heapLimit: number | undefined;
  private nextHeapCheck: number;

  constructor(ms: number) {
    const now = performance.now();
    this.deadline = Meter.isTimed ? now + ms / processor.share : Number.POSITIVE_INFINITY;
    // A short try cannot fill the heap, and would be blamed for what others allocate.
    this.nextHeapCheck = ms > SHORT_TRY_MS ? now : Number.POSITIVE_INFINITY;
    Meter.current = this;
  }

  check(): void {
    const now = performance.now();
    if (now > this.deadline) throw new Overrun();
    if (now < this.nextHeapCheck) return;
    const used = heapInUse();
    this.heapLimit ??= used + MEMORY_LIMIT;
    if (used > this.heapLimit) {
      throw new Error(`it needed more than the memory limit of ${MEMORY_LIMIT / MIB} MiB for one expression`);
    }
    this.nextHeapCheck = now + 1;
  }

  /** Runs synchronous work that cannot be asked to stop, such as a regular expression, and kills it at the deadline. */
  interrupting<T>(work: () => T): T {
    if (!Meter.isTimed) return work();
    interrupter ??= { context: createContext({}), script: new Script("work()") };
    const { context, script } = interrupter;
    context.work = work;
    try {
      return script.runInContext(context, { timeout: Math.max(1, Math.ceil(this.deadline - performance.now())) });
    } catch (error) {
      throw (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? new Overrun() : error;
    } finally {
      context.work = undefined;
    }
  }
}

/** Without the young generation, which is mostly garbage and on Node 24 can be as large as the limit. */
function heapInUse(): number {
  const spaces = getHeapSpaceStatistics().filter(({ space_name }) => space_name !== "new_space");
  return spaces.reduce((sum, { space_used_size }) => sum + space_used_size, 0);
}

let interrupter: { context: Record<string, unknown>; script: Script } | undefined;

const sizes = new WeakMap<object, number>();

/**
 * Refuses a value that would be too large when written out. A value that holds another twice takes no more memory,
 * so thirty cheap steps could otherwise make one that takes hours to compare or print.
 */
export function checkSize(value: unknown): void {
  checkLength(sizeOf(value));
}

export function checkLength(characters: number): number {
  if (characters > SIZE_LIMIT) throw new Error(`it made a value larger than the limit of ${SIZE_LIMIT / MIB} MiB`);
  return characters;
}

export function checkPicture(picture: string): string {
  if (picture.length > PICTURE_LIMIT)
    throw new Error(`a picture is longer than the limit of ${PICTURE_LIMIT} characters`);
  return picture;
}

export function checkSearch(text: string, sought: unknown): void {
  if (typeof sought === "string" && (text.length - sought.length) * sought.length > SEARCH_LIMIT) {
    throw new Error(
      `the lengths of a text and of what is sought in it multiply to more than the limit of ${SEARCH_LIMIT}`,
    );
  }
}

function sizeOf(value: unknown): number {
  if (typeof value === "string") return value.length + 2;
  if (value instanceof LongNumber) return value.digits.length;
  if (typeof value !== "object" || value === null || isFunction(value)) return 2;
  let size = sizes.get(value);
  if (size !== undefined) return size;
  size = 2;
  if (Array.isArray(value)) for (const element of value) size = checkLength(size + sizeOf(element));
  else for (const [key, member] of Object.entries(value)) size = checkLength(size + key.length + sizeOf(member));
  // Small values are quicker to measure again than to remember.
  if (size > 1000) sizes.set(value, size);
  return size;
}

/** JSONata marks its functions with fields that data could imitate. Data cannot hold a real function. */
export function isFunction(value: unknown): boolean {
  const { environment, implementation } = Object(value);
  return [value, implementation, environment?.lookup].some((part) => typeof part === "function");
}
