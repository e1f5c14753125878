import { setImmediate } from "node:timers/promises";
import { below, narrowed } from "../../../definition/analysis.ts";
import { reads, readsOf } from "../../../definition/references.ts";
import { evaluate, isTrue } from "../../../expressions/expression.ts";
import type { Scope } from "../../../expressions/scope.ts";
import { type EarlierRows, type LoopRow, loopRows, type Member, type Members } from "../../../rules/batches.ts";
import {
  FINALE,
  type Loop,
  MARKS,
  operationId,
  readJsonText,
  type Segment,
  segmentId,
  segmentsOf,
} from "../../../rules/page.ts";
import { recognition } from "../../../rules/reshaping.ts";
import { addToTally, tallyOperation } from "../../../rules/tally.ts";
import { digest } from "../../../values/digest.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import { isJsonObject, type Json, stringifyJson } from "../../../values/json.ts";
import { MAX_LIST_ROWS } from "../../../values/list.ts";
import type { Masker } from "../../../values/masker.ts";
import { readList } from "../lists.ts";
import type { StepContext } from "./item-context.ts";
import { recordFailure } from "./outcome.ts";
import { earlierRows, reopenSegments, storeSegments } from "./segments.ts";
import type { Task } from "./session.ts";

/** A `where` that reads more than its element, or calls one of these, may pick other rows another time. */
const UNSTEADY = {
  names: ["item", "trigger", "steps", "secrets", "run"],
  call: /\$(now|millis|random|shuffle|uuid|eval)\b/,
};

/** Enough to record the failure. A killed invocation would cost no attempt, and the next would start over. */
const RESERVE_MS = 60_000;

const UNMATCHED =
  "Since each was edited, records that were sent have left the list and unknown ones have come, which may be the same. " +
  "Undo the edit, and make it in the step's request instead. If they are other records, retry with force";

interface Expansion extends Pick<Loop, "madeFrom" | "hasUncut"> {
  segments: Segment[];
}

/** Turns a step's one operation into one for each element that the chain has not done. With none, it ends that one. */
export async function expandEach(context: StepContext, task: Task): Promise<void> {
  const { session, step, index: item } = context;
  const expansion = await orFailure(() => expansionOf(context));
  if (expansion instanceof Failure) return recordFailure(context, task, expansion, "unattempted");
  if (!expansion) return session.set(task, { status: "skipped", attempts: 0 });
  const { segments, ...loop } = expansion;
  if (segments.length === 0) return session.set(task, { status: "skipped", attempts: 0, output: "[]", differs: true });

  session.edit({
    loops: { [operationId(item, step.id)]: { ...loop, segments: segments.length, stage: "expanded" } },
    segments: Object.fromEntries(segments.map((segment, number) => [segmentId(item, step.id, number), segment])),
  });
  const { tally } = session.run.plan;
  const isOpen = (mark: string): boolean => mark === MARKS.untouched || mark === MARKS.pending;
  tallyOperation(tally, step.id, task.operation, -1);
  for (const { marks } of segments) addToTally(tally, step.id, "pending", [...marks].filter(isOpen).length);
}

/** Null if the step's `if` is false for all its elements. */
async function expansionOf(context: StepContext): Promise<Expansion | null> {
  const { session, step, index: item } = context;
  const { if: condition, each = "", where, batch } = step;
  const { replaced, problem } = context.item.item;
  if (replaced && problem && item !== FINALE) throw new Failure(problem.kind, problem.message);
  const loop = session.page.loops[operationId(item, step.id)];
  const earlier = segmentsOf(session.page, item, step.id);
  if (loop?.keepsElements && !loop.hasUncut)
    return { segments: await reopenSegments(session, earlier, "keep"), madeFrom: loop.madeFrom };

  const scope = await context.scope();
  const forWholeStep = condition !== undefined && !reads(condition, "element", "expression");
  if (forWholeStep && !(await isTrue(condition, scope))) return null;

  const list = context.item.storedList(step.streams.each);
  const madeFrom = list && isSteady(where) ? digest([JSON.stringify([list, where, batch])]) : undefined;
  if (madeFrom && madeFrom === loop?.madeFrom && !loop.hasUncut)
    return { segments: await reopenSegments(session, earlier, "redo"), madeFrom };

  const members: Members = list
    ? { pages: () => readList(session.storage, session.run, list), atMost: list.count, isStored: true }
    : await evaluated(each, scope);
  const checkTime = (): void => {
    if (session.parts.budget.timeLeftMs() < RESERVE_MS && members.atMost > 10_000)
      throw new Failure("invalid", "Going through the list takes too long for one Lambda invocation");
  };
  if (list && where !== undefined) await checkColumns(where, members);
  const picked = where === undefined ? members : pickedBy(where, members, scope, checkTime);
  const { reshaped, reworded = false } = session.page.notes[operationId(context.index, context.step.id)] ?? {};
  const before = earlierRows(session, earlier);
  const known = reshaped ? await recognised(context, picked, before) : picked;
  const { by, force = false } = session.run.lineage?.retry ?? {};
  const cut = { batch, isReworded: reworded, isForced: force && by === "person" };
  let hasUncut: true | undefined;
  async function* rows(): AsyncGenerator<LoopRow> {
    for await (const row of loopRows(known, cut, before)) {
      if (row.element.uncut) hasUncut = true;
      yield row;
    }
  }
  const noted = list ? rows() : withMadeTokens(rows(), context.item.calls.masker);
  const segments = await storeSegments(session, noted, checkTime);
  return { segments, madeFrom, hasUncut };
}

/** The list of an edited `each`, with what its records are known by. */
async function recognised({ session, step }: StepContext, members: Members, earlier: EarlierRows): Promise<Members> {
  const read = below(step.operationReads, "element");
  const essence = (record: Json): Json => narrowed(record, read);
  if (step.traits.lookup || earlier.isEmpty) return { ...members, essence };
  const found = await recognition(members, earlier, essence);
  if (!found && !session.run.lineage?.retry?.force) throw new Failure("conflict", UNMATCHED);
  return { ...members, essence, ...found };
}

async function* withMadeTokens(rows: AsyncIterable<LoopRow>, masker: Masker): AsyncGenerator<LoopRow> {
  for await (const row of rows) {
    const made = masker.madeIn(row.element.value);
    yield made.length === 0 ? row : { ...row, element: { ...row.element, made } };
  }
}

/** With a column renamed, `where` would drop every row of a table, and the file would be archived as imported. */
async function checkColumns(where: string, members: Members): Promise<void> {
  for await (const page of members.pages()) {
    const first = page.find(({ problem }) => problem === undefined);
    const row = first && readJsonText(first.text);
    if (!isJsonObject(row)) return;
    const columns = Object.keys(row);
    const isTable = first?.line !== undefined && Object.values(row).every((cell) => typeof cell === "string");
    const plain = (name: string): string => name.toLowerCase().replaceAll(/[\s_-]/g, "");
    const isLacking = (name: string): boolean =>
      !columns.includes(name) &&
      (isTable || columns.some((column) => plain(column) === plain(name))) &&
      !page.some(({ text }) => text.includes(`${JSON.stringify(name)}:`));
    const mayBeAbsent = /\$exists|\?\?/.test(where);
    const [lacking] = below(readsOf(where, "expression"), "element").find(([name]) => name && isLacking(name)) ?? [];
    if (lacking === undefined || mayBeAbsent) return;
    const advice = "If it may be missing, test for it with $exists";
    throw new Failure(
      "invalid",
      `where reads ${lacking}, and the rows have ${columns.slice(0, 30).join(", ")}. ${advice}`,
    );
  }
}

async function evaluated(each: string, scope: Scope): Promise<Members> {
  const yielded = await evaluate(each, scope);
  // JSONata yields a list of one as that one.
  const records = Array.isArray(yielded) ? yielded : yielded === undefined || yielded === null ? [] : [yielded];
  if (records.length > MAX_LIST_ROWS)
    throw new Failure("invalid", `each yields ${records.length} elements, and the limit is ${MAX_LIST_ROWS}`);
  async function* pages(): AsyncGenerator<Member[]> {
    for (let from = 0; from < records.length; from += 1000) {
      // Requests must be heard while a long list is gone through.
      if (from > 0) await setImmediate();
      yield records.slice(from, from + 1000).map((record) => ({ text: stringifyJson(record) }));
    }
  }
  return { pages, atMost: records.length, isStored: false };
}

/** A record on which `where` fails is kept, with that as its problem. Each is judged once, however often it is read. */
function pickedBy(where: string, members: Members, scope: Scope, checkTime: () => void): Members {
  const [UNJUDGED, WANTED, UNWANTED, FAILED] = [0, 1, 2, 3];
  const verdicts = new Uint8Array(members.atMost);
  async function* pages(): AsyncGenerator<Member[]> {
    let position = 0;
    for await (const page of members.pages()) {
      const picked: Member[] = [];
      for (const member of page) {
        const at = position++;
        if (member.problem !== undefined || verdicts[at] === WANTED) picked.push(member);
        if (member.problem !== undefined || verdicts[at] === WANTED || verdicts[at] === UNWANTED) continue;
        const holds = await orFailure(() => isTrue(where, { ...scope, element: readJsonText(member.text) }));
        if (verdicts[at] === UNJUDGED) verdicts[at] = holds instanceof Failure ? FAILED : holds ? WANTED : UNWANTED;
        if (verdicts[at] === WANTED) picked.push(member);
        if (verdicts[at] === FAILED)
          picked.push({ ...member, problem: holds instanceof Failure ? holds.message : "where failed" });
        checkTime();
      }
      yield picked;
    }
  }
  return { ...members, pages };
}

function isSteady(where: string | undefined): boolean {
  return (
    where === undefined ||
    !(UNSTEADY.call.test(where) || UNSTEADY.names.some((name) => reads(where, name, "expression")))
  );
}
