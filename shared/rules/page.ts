import type { ErrorInfo } from "../values/failure.ts";
import type { SourceFile } from "../values/file.ts";
import { type Json, parseOwnJson } from "../values/json.ts";
import type { StoredList } from "../values/list.ts";

export type OperationStatus = "success" | "skipped" | "failure" | "blocked" | "pending";

/** Users' data is kept as JSON text, so that no digit of it is lost on the way to storage. */
export type JsonText = string;

/** The text itself if it is short, and otherwise the blob that holds it. All runs of a chain can name one blob. */
export type Payload = JsonText | { blob: string; length: number };

/** The limit on nesting was checked on arrival, and an output wraps what arrived. */
export function readJsonText(text: JsonText): Json {
  return parseOwnJson(text);
}

export interface PlanItem {
  /** Not set on a file. */
  value?: Payload;
  /** The value with credentials masked as on arrival, if that differs. */
  shown?: Payload;
  /** What `trigger` holds besides `time`. */
  trigger?: JsonText;
  file?: SourceFile;
  /** The item has left the plan. It stays on the page so that the chain remembers what was done for it. */
  absent?: true;
  /** Something else has removed the file, which stays in the plan since it is half done. */
  vanished?: true;
  /** Another upload has taken the file's name, while some of its rows were still to be delivered. */
  replaced?: true;
  /** The filter failed on this file, or it is `replaced`. Its steps fail for that reason, and other files go on. */
  problem?: ErrorInfo;
}

/** An item with its texts at hand. */
export type LoadedItem = PlanItem & { value?: JsonText; shown?: JsonText };

export interface Operation {
  status: OperationStatus;
  attempts: number;
  /** When a pending operation goes on. */
  at?: number;
  /** What it waits for until then, if that is its job and no error. */
  awaits?: "time" | "callback" | "round";
  /** When the latest attempt began, and what it sent, masked. */
  triedAt?: number;
  request?: Payload;
  /** The attempts before the latest. */
  earlier?: { at: number; error: ErrorInfo }[];
  /** Its result, or else the last answer that it got. */
  output?: Payload;
  /** The output with secrets masked, if that differs. */
  shown?: Payload;
  /** The rows that it has read. Then `output` has only the first few, for the log. */
  list?: StoredList;
  /** The origin that the output came from, if it is an answer. */
  origin?: string;
  /** The version of the file that it wrote. */
  wrote?: string;
  error?: ErrorInfo;
  /** It was skipped over different content, or for an empty `each`. So if it is a copy, the file has none. */
  differs?: true;
  /** An unrepeatable call was about to be made, and no outcome has been recorded. */
  sending?: true;
  /** An earlier attempt got no answer, so the other side may have acted on it. */
  inDoubt?: true;
  /** Its calls that have no answer. One is listed from before it is made, so that a crash or a cancel shows. */
  unanswered?: Call[];
  /** For a file: some failed call, under whichever key, was not plainly refused. */
  unrefused?: true;
  /** What the action has saved of itself. It holds only under the idempotency key that it was saved with. */
  saved?: { key: string; state: string };
  /** Done by an earlier run of the chain: readable by later steps, and no row of this run's log. */
  carried?: true;
}

/** A call's idempotency key, and where it went if its step's text tells. */
export interface Call {
  key: string;
  connection?: string;
  origin?: string;
}

/** What one operation of an `each` works on. */
export interface Element {
  /** From its content, so that a retry knows it wherever in the list it stands. */
  id: string;
  /** Empty if the id is all that is known of it. */
  value: JsonText;
  /** The value is a list of the records that were batched. */
  batch?: true;
  /** Where its first and last record begin in their file. */
  lines?: [number, number];
  /** The tokens in it that an expression made. Only the worker that made them would know to mask them. */
  made?: string[];
  /** Why it cannot be sent: its row is unreadable, or `where` failed on it. */
  problem?: string;
  /**
   * It would be cut another way now, but may have arrived, and only its own key keeps its records from arriving twice.
   * So it is `sent` as it was, or `held` if that can no longer be done.
   */
  uncut?: "sent" | "held";
}

/** A stretch of an `each`. A worker reads one at a time, so its memory and its reads do not grow with the list. */
export interface Segment {
  /** Its `Element`s, as `readElements` reads them. */
  elements: Payload;
  /** One of `MARKS` for each element, so that the loop can be judged without reading its operations. */
  marks: string;
  /** By position. These are the latest changes, and earlier ones are in the `spilled` blobs. */
  operations: Record<number, Operation>;
  spilled?: string[];
  /** Nothing in it can go on before this. */
  dueAt?: number;
  /** Of its operations' outputs, so that neither needs them read. */
  origins?: string[];
  outputLength?: number;
  /** Some call of it has got no answer. */
  hasUnanswered?: true;
}

export const MARKS = {
  untouched: ".",
  pending: "p",
  success: "s",
  failure: "f",
  blocked: "b",
  /** Skipped: by its condition, as already done, and over different content. */
  unwanted: "u",
  found: "a",
  differs: "d",
  /** From an earlier run: done, done for records that have left the list, and skipped by its condition. */
  carried: "c",
  absent: "x",
  keptSkip: "k",
} as const;

/** An `each`. A `stale` one is only the memory of an earlier run, and its step is one operation until it is expanded. */
export interface Loop {
  segments: number;
  stage: "expanded" | "carried" | "stale";
  /** It is expanded from the elements that it had, and its `each` is not evaluated again. */
  keepsElements?: true;
  /** A digest of a stored list, `where` and `batch`. While that is the same, so are its elements. */
  madeFrom?: string;
  /** Some element is `uncut`, which each retry judges anew. */
  hasUncut?: true;
}

/** What a chain knows of one step for one item, beyond its operations. */
export interface StepNote {
  /** The definition under which its finished work was done, and the id that it had there. */
  doneAs?: { definition: string; step: string };
  /** How often a lookup has been made afresh. Each time is a new question, with a new key. */
  refreshes?: number;
  /** How often a correction of the item has given it a new key. */
  corrections?: number;
  /** Its `each` has been edited, so a record may look different now. */
  reshaped?: true;
  /** What its loop sends has been edited, so no earlier call can be repeated as it was. */
  reworded?: true;
  /** A step that succeeded has read its error. */
  handled?: true;
}

/** Some items of a plan, and what has become of their operations. An operation that is not there is untouched. */
export interface PageState {
  items: PlanItem[];
  /** These three by `operationId`. */
  operations: Record<string, Operation>;
  loops: Record<string, Loop>;
  notes: Record<string, StepNote>;
  /** By `segmentId`. */
  segments: Record<string, Segment>;
  /** By item: where the chain has moved its file, or null if it has deleted it. No redo and no edit undoes that. */
  files: Record<number, SourceFile | null>;
}

export type PageChanges = Partial<PageState>;

/** A page as it is stored: blobs that never change, with the latest changes on top. */
export interface Page {
  index: number;
  /** Counts changes, so that a worker that has lost its lease cannot put an older page over a newer one. */
  edits: number;
  spilled?: string[];
  recent: PageChanges;
  /** What it held in stored format 1, beneath all the rest. */
  format1?: unknown;
}

/** One step applied to one item, or to one element of its `each`. */
export interface OperationRef {
  item: number;
  step: string;
  element?: { segment: number; index: number };
}

/** The item number under which a page holds the operations of `finally`. */
export const FINALE = -1;

export const UNTOUCHED: Operation = { status: "pending", attempts: 0 };

export function emptyPage(): PageState {
  return { items: [], operations: {}, loops: {}, notes: {}, segments: {}, files: {} };
}

/** Writes `later` over `page`. */
export function overlay<Target extends PageChanges>(page: Target, later: PageChanges): Target {
  if (later.items?.length) page.items = [...(page.items ?? []), ...later.items];
  for (const part of ["operations", "loops", "notes", "segments", "files"] as const) {
    const entries = later[part];
    if (entries && Object.keys(entries).length > 0) page[part] = Object.assign(page[part] ?? {}, entries) as never;
  }
  return page;
}

export function operationId(item: number, step: string): string {
  return `${item}/${step}`;
}

export function segmentId(item: number, step: string, segment: number): string {
  return `${item}/${step}/${segment}`;
}

/** The ids of the steps that have been worked on, also those that have left the definition since. */
export function stepsOn({ operations, loops }: PageState): string[] {
  return [...new Set([...Object.keys(operations), ...Object.keys(loops)].map((id) => id.split("/")[1] ?? ""))];
}

/** The segments of a step's `each`, stale ones too. */
export function segmentsOf(page: PageState, item: number, step: string): Segment[] {
  const length = page.loops[operationId(item, step)]?.segments;
  if (!length) return [];
  return Array.from({ length }, (_, segment) => page.segments[segmentId(item, step, segment)] as Segment);
}

/** The step's one operation, or null if it is a loop of many. */
export function soleOperation(page: PageState, item: number, step: string): Operation | null {
  const id = operationId(item, step);
  const { stage = "stale" } = page.loops[id] ?? {};
  return stage === "stale" ? (page.operations[id] ?? UNTOUCHED) : null;
}

export function markOf(operation: Operation): string {
  const { status, attempts, differs, carried } = operation;
  if (status === "skipped" && attempts === 0) return carried ? MARKS.keptSkip : MARKS.unwanted;
  if (differs) return MARKS.differs;
  if (carried) return MARKS.carried;
  if (status === "skipped") return MARKS.found;
  return operation === UNTOUCHED ? MARKS.untouched : MARKS[status];
}

/** How a step stands for one item. */
export interface StepProgress {
  /** The rows that it has in this run's log. */
  rows: Record<OperationStatus, number>;
  /** Some of it has been done outside, in this run or an earlier one. */
  hasEffect: boolean;
  /** Some of it was skipped by a condition, and some without leaving a copy. */
  hasUnwanted: boolean;
  differs: boolean;
}

export function progressOf(page: PageState, item: number, step: string): StepProgress {
  const sole = soleOperation(page, item, step);
  const elements = segmentsOf(page, item, step).reduce((all, { marks }) => all + marks, "");
  const marks = sole ? markOf(sole) : elements;
  const count = (text: string, ...wanted: string[]): number => {
    let total = 0;
    for (const mark of wanted) for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) total++;
    return total;
  };
  const own = (sole ? sole.carried : page.loops[operationId(item, step)]?.stage === "carried") ? "" : marks;
  return {
    rows: {
      success: count(own, MARKS.success),
      skipped: count(own, MARKS.unwanted, MARKS.found, MARKS.differs),
      failure: count(own, MARKS.failure),
      blocked: count(own, MARKS.blocked),
      pending: count(own, MARKS.untouched, MARKS.pending),
    },
    hasEffect: count(sole ? marks + elements : marks, MARKS.success, MARKS.found, MARKS.carried, MARKS.absent) > 0,
    hasUnwanted: count(marks, MARKS.unwanted, MARKS.keptSkip) > 0,
    differs: sole ? sole.differs === true : marks.includes(MARKS.differs),
  };
}

/** Something of the step is still to be done. */
export function isOpen({ rows }: StepProgress): boolean {
  return rows.pending + rows.failure + rows.blocked > 0;
}
