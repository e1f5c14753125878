import { hash } from "node:crypto";
import { digest } from "../values/digest.ts";
import { canonicalJson, type Json } from "../values/json.ts";
import { DigestMap } from "./digest-map.ts";
import { type Element, type JsonText, type Operation, readJsonText, UNTOUCHED } from "./page.ts";

/** One record of the list that an `each` goes through. */
export interface Member {
  text: JsonText;
  line?: number | undefined;
  /** Why it cannot be sent. It becomes an operation of its own, which fails. */
  problem?: string | undefined;
}

/** A list that is read in pages, and may be read more than once. */
export interface Members {
  pages(): AsyncIterable<Member[]> | Member[][];
  atMost: number;
  /** It comes from a stored list, whose text never changes. So a batch can be named without being parsed. */
  isStored: boolean;
  /** What a record is known by, if not by all of it. */
  essence?: ((record: Json) => Json) | undefined;
  /** Records of one essence may differ in what is sent of them, so an earlier row cannot stand in for a new one. */
  isLoose?: true;
}

/** One operation of an `each`. One that is `absent` was done for records which the list no longer has. */
export interface LoopRow {
  element: Element;
  operation: Operation;
  absent?: true;
}

/** The rows that the chain had for an `each` before, by their numbers. */
export interface EarlierRows {
  isEmpty: boolean;
  /** Those that are done, or those that are not. */
  rows(which: "done" | "open"): AsyncIterable<[number, LoopRow]>;
  row(number: number): Promise<LoopRow>;
}

/** How a loop is cut into calls. */
export interface Cut {
  batch: number | undefined;
  /** What a call sends has been edited since the earlier rows were made. */
  isReworded: boolean;
  /** A person has said that the rows which were left `uncut` have not arrived. */
  isForced: boolean;
}

/** A batch ends early at this length, so that it fits in memory whatever its records are. */
const MAX_BATCH_LENGTH = 32 * 2 ** 20;

/**
 * The operations of an `each`, in the order of its list. Records are known by their content, so none that was delivered
 * is sent again, however the list or `batch` has changed. Of the whole list it holds only digests.
 */
export async function* loopRows(members: Members, cut: Cut, earlier: EarlierRows): AsyncGenerator<LoopRow> {
  const { batch } = cut;
  const kept = earlier.isEmpty ? undefined : await KeptRows.among(earlier, members, cut);
  const repeats = new DigestMap();

  const newRow = (group: Member[], size: number | undefined): LoopRow => {
    const [{ text, line, problem }] = group as [Member];
    const value = size === undefined ? text : `[${group.map((member) => member.text).join(",")}]`;
    const content =
      size !== undefined && members.isStored ? hash("sha256", value).slice(0, 16) : contentOf(readJsonText(value));
    let repeat = repeats.get(keyOf(content));
    const id = (): string => (repeat === 0 ? content : `${content}.${repeat}`);
    while (kept?.hasId(id())) repeat++;
    repeats.set(keyOf(content), repeat + 1);
    const lines: Element["lines"] = line === undefined ? undefined : [line, group.at(-1)?.line ?? line];
    const element: Element = { id: id(), value, batch: size === undefined ? undefined : true, lines, problem };
    return { element, operation: kept?.operationFor(element.id, group) ?? UNTOUCHED };
  };

  let [group, length, position]: [Member[], number, number] = [[], 0, 0];
  /** The positions of kept rows that stand behind the start of the batch that is being filled. */
  const waiting: number[] = [];
  async function* flush(): AsyncGenerator<LoopRow> {
    if (group.length > 0) yield newRow(group, batch);
    [group, length] = [[], 0];
    for (const at of waiting.splice(0)) yield await (kept as KeptRows).rowAt(at);
  }
  for await (const page of members.pages()) {
    for (const member of page) {
      const at = position++;
      if (member.problem !== undefined) yield newRow([member], undefined);
      else if (kept?.beginsAt(at)) waiting.push(at);
      else if (!kept?.covers(at)) {
        group.push(member);
        length += member.text.length;
      }
      const isFull = group.length === (batch ?? 1) || length > MAX_BATCH_LENGTH;
      if (isFull || (group.length === 0 && waiting.length > 0)) yield* flush();
    }
  }
  yield* flush();
  if (kept && position > 0) yield* kept.absentRows();
}

/** The earlier rows that stay as they are, and the positions of the list that they account for. */
class KeptRows {
  private readonly ids = new DigestMap();
  private readonly doubted = new DigestMap();
  /** Format 1 kept no more than the id of some. */
  private readonly byIdAlone = new Map<string, Operation>();
  private readonly absent: number[] = [];
  private readonly uncut = new Map<number, Element["uncut"]>();
  private hasDoubts = false;
  /** By the first of its positions: one more than a row's number, and the last of them. */
  private readonly numbers: Uint32Array;
  private readonly ends: Uint32Array;

  private constructor(
    private readonly earlier: EarlierRows,
    private readonly list: Unclaimed,
    private readonly isLoose: boolean,
  ) {
    this.numbers = new Uint32Array(list.taken.length);
    this.ends = new Uint32Array(list.taken.length);
  }

  static async among(earlier: EarlierRows, members: Members, cut: Cut): Promise<KeptRows> {
    const kept = new KeptRows(earlier, await Unclaimed.of(members), members.isLoose ?? false);
    for (const which of ["done", "open"] as const) {
      for await (const [number, row] of earlier.rows(which)) {
        if (!row.element.value) kept.byIdAlone.set(row.element.id, row.operation);
        else if (which === "done") kept.keep(number, row.element, kept.list.contentsOf(row.element));
        else if (row.element.problem === undefined) kept.judgeOpen(number, row, cut);
      }
    }
    return kept;
  }

  covers(position: number): boolean {
    return this.list.taken[position] === 1;
  }

  beginsAt(position: number): boolean {
    return this.numbers[position] !== 0;
  }

  hasId(id: string): boolean {
    return this.ids.get(keyOf(digest([id], 16))) > 0;
  }

  /** What is known of a row that is new, if anything. */
  operationFor(id: string, group: Member[]): Operation | undefined {
    const isDoubted = ({ text }: Member): boolean => this.doubted.get(this.list.keyOf(readJsonText(text))) > 0;
    return (
      this.byIdAlone.get(id) ?? (this.hasDoubts && group.some(isDoubted) ? { ...UNTOUCHED, inDoubt: true } : undefined)
    );
  }

  async rowAt(position: number): Promise<LoopRow> {
    const number = (this.numbers[position] as number) - 1;
    const { element, operation } = await this.earlier.row(number);
    const [first, last = 0] = [position, this.ends[position] as number].map((at) => this.list.lines[at]);
    const uncut = this.uncut.get(number);
    return { element: { ...element, lines: first ? [first, last] : undefined, uncut }, operation };
  }

  async *absentRows(): AsyncGenerator<LoopRow> {
    for (const number of this.absent) yield { ...(await this.earlier.row(number)), absent: true };
  }

  /** A call that may have arrived keeps its records together, and with them its idempotency key. */
  private judgeOpen(number: number, { element, operation }: LoopRow, { batch, isReworded, isForced }: Cut): void {
    const contents = this.list.contentsOf(element);
    const { inDoubt, saved, unanswered } = operation;
    const isWhole = this.list.hasAll(contents);
    const fits = batch === undefined ? !element.batch : element.batch && contents.length <= batch;
    if (fits && isWhole && !this.isLoose && (inDoubt || unanswered || saved || contents.length === (batch ?? 1))) {
      this.keep(number, element, contents);
    } else if (unanswered && !(isForced && element.uncut) && contents.some((one) => this.list.hasAll([one]))) {
      this.uncut.set(number, isWhole && !isReworded ? "sent" : "held");
      this.keep(number, element, contents);
    } else if (inDoubt) {
      this.hasDoubts = true;
      for (const content of contents) this.doubted.set(content, 1);
    }
  }

  private keep(number: number, { id }: Element, contents: bigint[]): void {
    this.ids.set(keyOf(digest([id], 16)), 1);
    const positions = contents.flatMap((content) => this.list.claim(content) ?? []);
    if (positions.length === 0) return void this.absent.push(number);
    const first = Math.min(...positions);
    this.numbers[first] = number + 1;
    this.ends[first] = Math.max(...positions);
  }
}

/** The positions of a list, by content. Equal records are claimed from the first on. */
class Unclaimed {
  readonly taken: Uint8Array;
  readonly lines: Uint32Array;
  /** Equal records form a chain. Both of these hold one more than a position, and 0 at its end. */
  private readonly first = new DigestMap();
  private readonly next: Uint32Array;

  private constructor(
    size: number,
    private readonly essence: (record: Json) => Json = (record) => record,
  ) {
    this.taken = new Uint8Array(size);
    this.lines = new Uint32Array(size);
    this.next = new Uint32Array(size);
  }

  static async of(members: Members): Promise<Unclaimed> {
    const list = new Unclaimed(members.atMost, members.essence);
    const contents = new BigUint64Array(members.atMost);
    let position = 0;
    for await (const page of members.pages()) {
      for (const { text, line = 0, problem } of page) {
        list.lines[position] = line;
        contents[position++] = problem === undefined ? list.keyOf(readJsonText(text)) : 0n;
      }
    }
    while (position-- > 0) {
      const content = contents[position] as bigint;
      list.next[position] = list.first.get(content);
      list.first.set(content, position + 1);
    }
    return list;
  }

  keyOf(record: Json): bigint {
    return keyOfRecord(this.essence(record));
  }

  contentsOf(element: Element): bigint[] {
    return recordsOf(element).map((record) => this.keyOf(record));
  }

  claim(content: bigint): number | undefined {
    const position = this.first.get(content) - 1;
    if (position < 0) return undefined;
    this.first.set(content, this.next[position] as number);
    this.taken[position] = 1;
    return position;
  }

  hasAll(contents: bigint[]): boolean {
    const reached = new Map<bigint, number>();
    return contents.every((content) => {
      const link = reached.get(content) ?? this.first.get(content);
      return link > 0 && reached.set(content, this.next[link - 1] as number);
    });
  }
}

export function recordsOf({ value, batch }: Element): Json[] {
  return batch ? (readJsonText(value) as Json[]) : [readJsonText(value)];
}

export function keyOfRecord(record: Json): bigint {
  return keyOf(contentOf(record));
}

function contentOf(record: Json): string {
  return digest([canonicalJson(record)], 16);
}

function keyOf(hex: string): bigint {
  return BigInt(`0x${hex}`);
}
