import { type AnalysedStep, isEffect } from "../../../definition/analysis.ts";
import { precedesRemoval } from "../../../files/progress.ts";
import {
  isOpen,
  operationId,
  type PageState,
  type PlanItem,
  progressOf,
  readJsonText,
  soleOperation,
} from "../../../rules/page.ts";
import { totalOf } from "../../../rules/tally.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import type { SourceFile } from "../../../values/file.ts";
import type { Json } from "../../../values/json.ts";
import { loadVersion } from "../../automations/versions.ts";
import { sideBySide } from "../../side-by-side.ts";
import { fileId } from "../../store/seen-keys.ts";
import type { Session } from "../execute/session.ts";
import { readPageState, readPayload, storePayload, withStoredPayloads } from "../pages.ts";
import type { FileSelection } from "../plan/file-selection.ts";
import { isHalfDone, withCallsInFlight } from "../plan/half-done.ts";
import { runKey, runs } from "../record.ts";
import { mayHaveHalfDoneFiles, own, type Planning, type RetryMode, type Run, redoCount } from "../run.ts";
import { type CarryTerms, carryOver } from "./carry-over.ts";
import { misplacedCopies } from "./copies.ts";
import { readsChange } from "./correction.ts";
import { renamesBetween, uuidHeir } from "./renames.ts";
import { doubtfulReplacement } from "./replacements.ts";

type Carry = Extract<Planning, { phase: "carry" }>;

/** What has become of a file. `item` is null if it leaves the plan, and a `replacement` joins in its place. */
interface Look {
  item: PlanItem | null;
  /** Something else has its name now. */
  isChanged?: true;
  replacement?: SourceFile | undefined;
}

/** How far the chain has got with a file. */
interface Standing {
  hasLeftPlan: boolean;
  owesRows: boolean;
  isHalfDone(): Promise<boolean>;
}

/** Starts a retry's plan from the chain's last whole one. */
export async function carryPages(session: Session, carry: Carry, selection: FileSelection): Promise<void> {
  const { run, parts } = session;
  const { host, steps } = parts;
  const { basis: number = 0, retry } = run.lineage ?? {};
  const basis = (await runs.get(host, runKey({ ...run, retryNumber: number })))?.value;
  if (!basis || !run.lineage || !retry) throw new Error("The run that a retry builds on is missing from the table.");

  const definitions = new Map<string, AnalysedStep[]>();
  const stepsOf = async (definition: string): Promise<AnalysedStep[]> => {
    if (!definitions.has(definition))
      definitions.set(definition, (await loadVersion(host, run.incarnation, definition)).steps);
    return definitions.get(definition) as AnalysedStep[];
  };
  const basisDefinition = basis.definition ?? parts.version.digest;
  const formerSteps = basis.plan.planning ? [] : await stepsOf(basisDefinition);
  const renamed = renamesBetween(formerSteps, steps, (id) => totalOf(basis.plan.tally, "failure", id) > 0);
  const before = basis.lineage;
  if (mayHaveHalfDoneFiles(basis)) run.plan.fileCalls = "made";
  const redone = new Set(steps.map(({ id }) => id).filter((id) => redoCount(run, id) > redoCount(basis, id)));
  for (const [id, was] of [...renamed, ...uuidHeir(formerSteps, steps, renamed)]) {
    run.lineage.formerIds = { ...run.lineage.formerIds, [id]: own(before?.formerIds, was) ?? was };
    const redos = redoCount(basis, was) + Number(redone.has(id));
    if (redos > 0) run.lineage.redos = { ...run.lineage.redos, [id]: Math.max(redos, redoCount(run, id)) };
  }
  const terms = {
    ...{ steps, renamed, mode: retry.mode, basis: basisDefinition },
    stepAs: ({ definition, step }) => definitions.get(definition)?.find(({ id }) => id === step),
  } satisfies Partial<CarryTerms>;

  for (let index = carry.page; index < basis.plan.pages; index++) {
    if (index > carry.page && session.outOfTime) return;
    const previous = withCallsInFlight(await readPageState(host, basis, index), basis, formerSteps);
    for (const { doneAs } of Object.values(previous.notes)) if (doneAs) await stepsOf(doneAs.definition);
    const refusal = doubtfulReplacement(run, previous, { ...terms, former: formerSteps, redone });
    if (refusal) return void Object.assign(run.plan, refusal);

    const isOfFiles = previous.items[0]?.file !== undefined && !basis.plan.planning;
    const misplaced = await sideBySide(isOfFiles ? [...previous.items.keys()] : [], (item) =>
      misplacedCopies(previous, item, terms, selection.calls),
    );
    const redoes = (item: number, step: string): boolean =>
      redone.has(step) || misplaced[item]?.includes(step) === true;
    const page = carryOver(previous, {
      ...terms,
      redoes,
      readsCorrected: await correctedSince(session, previous, basis),
    });
    if (run.lineage.correction) page.items = [run.lineage.correction.item];
    if (isOfFiles) await reviewFiles(session, page, retry.mode, selection);
    await session.addPage(await withoutLargeTexts(session, page));
    session.advancePlan({ ...carry, page: index + 1 });
  }
  session.advancePlan(phaseAfter(carry, run, basis));
}

async function correctedSince(
  { run, parts }: Session,
  previous: PageState,
  basis: Run,
): Promise<CarryTerms["readsCorrected"]> {
  const { correction } = run.lineage ?? {};
  if (!correction || correction.retryNumber <= basis.retryNumber) return undefined;
  const read = async (item?: PlanItem): Promise<Json> =>
    readJsonText(await readPayload(parts.host, run, item?.value ?? "null"));
  const [before, after] = [await read(previous.items[0]), await read(correction.item)];
  return (paths) => readsChange(before, after, paths);
}

function phaseAfter({ relist }: Carry, { source }: Run, basis: Run): Planning | undefined {
  if (basis.plan.planning) return { phase: "admit" };
  if (relist) return { phase: "list" };
  return source.type === "listing" || source.type === "named" ? { phase: "mark", page: 0 } : undefined;
}

/** A page may hold large texts where it has been converted from an earlier format. Later retries then name these blobs. */
async function withoutLargeTexts({ storage, run }: Session, page: PageState): Promise<PageState> {
  const items = await Promise.all(page.items.map((item) => withStoredPayloads(storage, run, item)));
  for (const [id, operation] of Object.entries(page.operations)) {
    const [output, shown] = await Promise.all(
      [operation.output, operation.shown].map((text) => text && storePayload(storage, run, text)),
    );
    page.operations[id] = { ...operation, output, shown };
  }
  return { ...page, items };
}

/** Decides which files stay in the plan. */
async function reviewFiles(
  session: Session,
  page: PageState,
  mode: RetryMode,
  selection: FileSelection,
): Promise<void> {
  const { run } = session;
  const { host, steps } = session.parts;
  const files = page.items.map(({ file }) => file as SourceFile);
  const lost = await selection.claims.lost(files);
  const newer = await sideBySide([...files.entries()], async ([index, file]) => {
    // The work that is owed on a file which the chain itself took away is nobody else's.
    if (mayHaveRemovedFile(page, index) && !lost[index]) return null;
    const before = page.items[index] as PlanItem;
    if (lost[index]) page.items[index] = { file, absent: true };
    if (lost[index] || !steps.some(({ id }) => isOpen(progressOf(page, index, id)))) return null;
    const standing: Standing = {
      hasLeftPlan: before.absent ?? false,
      owesRows: owesRows(page, index, steps),
      isHalfDone: () => isHalfDone({ host, run, steps }, page, index, isEffect),
    };
    const { item, isChanged, replacement }: Look =
      mode === "resume" ? { item: before } : await lookAgain(run, file, selection, standing);
    const isHalfImported = standing.owesRows && !standing.hasLeftPlan;
    const isReplaced = isHalfImported && (isChanged || before.replaced || (await selection.claims.isNameTaken(file)));
    page.items[index] = isReplaced ? replacedItem(run, file) : (item ?? { file, absent: true });
    return replacement ?? null;
  });
  const known = new Set(files.map(fileId));
  const unknown = newer
    .filter((file) => file !== null)
    .filter((file) => !known.has(fileId(file)) && known.add(fileId(file)));
  for (const file of await selection.claims.available(unknown)) {
    const item = await selection.admit(file);
    if (item) page.items.push(item);
  }
}

/** The new upload may be a correction, which the old rows would undo, or the next delivery, which lacks them. */
function replacedItem({ lineage, plan, source }: Run, file: SourceFile): PlanItem {
  if (lineage?.retry?.force) return { file, replaced: true };
  // The new upload's event waits behind this one for as long as a retry is to come.
  if (source.type === "file-event") plan.needsPerson = "unfit";
  const message =
    "Another upload has replaced the file, and some of its rows have not arrived. " +
    "If the new file makes up for them, dismiss this run. To send them as they were read, retry it with force";
  return { file, replaced: true, problem: { kind: "conflict", message } };
}

/** True if the chain itself moved or deleted the item's file, or got so far that it may have, as its saved state tells. */
function mayHaveRemovedFile({ files, operations }: PageState, item: number): boolean {
  const isRemoving = ([id, { saved }]: [string, PageState["operations"][string]]): boolean =>
    id.startsWith(`${item}/`) && saved !== undefined && precedesRemoval(saved.state);
  return item in files || Object.entries(operations).some(isRemoving);
}

/** Its rows have been read, and some step has yet to deliver them. If the file has gone, the chain has the only copy. */
function owesRows(page: PageState, item: number, steps: AnalysedStep[]): boolean {
  const wasRead = (id: string): unknown =>
    soleOperation(page, item, id)?.list ?? page.notes[operationId(item, id)]?.refreshes;
  const read = steps.filter(({ id, traits }) => traits.readsRows && wasRead(id));
  return steps.some(
    ({ id, inputs }) => read.some((step) => inputs.includes(step.id)) && isOpen(progressOf(page, item, id)),
  );
}

/**
 * A listing's file leaves if it is changed, no longer matched, or gone before anything was done for it. A named file,
 * or an event's, leaves only for a newer version. Only a named one brings that version in; the others have a trigger.
 * If one that stays is gone, the steps that need it say so.
 */
async function lookAgain(
  { source: { type } }: Run,
  file: SourceFile,
  selection: FileSelection,
  { hasLeftPlan, owesRows, isHalfDone }: Standing,
): Promise<Look> {
  const source = await selection.source();
  // By its address, since `from` may have been edited.
  const path = source.pathOf(file);
  const found = path ? await orFailure(() => source.find(path)) : null;
  if (found instanceof Failure) {
    const beingWritten = found.kind === "conflict";
    const isNowALink = found.kind === "invalid";
    if ((beingWritten && type !== "named") || (isNowALink && type === "listing"))
      return { item: null, isChanged: true };
    throw found;
  }
  if (!found) {
    if (hasLeftPlan) return { item: null };
    if (type !== "listing") return { item: await selection.admit(file) };
    const isOwed = path && (owesRows || (source.matches(path) && (await isHalfDone())));
    const item = isOwed ? await selection.admit(file) : null;
    return { item: item && { ...item, vanished: true } };
  }
  if (fileId(found) !== fileId(file))
    return { item: null, isChanged: true, replacement: type === "named" ? found : undefined };
  if (type === "listing" && !owesRows && !source.matches(found.path)) return { item: null };
  return { item: await selection.admit({ ...file, path: found.path }) };
}
