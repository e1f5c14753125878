import type { SourceFile } from "../../../values/file.ts";
import { sideBySide } from "../../side-by-side.ts";
import { type SeenFile, seenFiles } from "../../store/seen-keys.ts";
import type { Session } from "../execute/session.ts";
import { readPageState } from "../pages.ts";
import { orderNow } from "../record.ts";
import type { Planning, Run } from "../run.ts";
import { isInBasis, markKeyOfFile, markKeyOfName, resolveFailedListings } from "./file-claims.ts";
import { callsOncePerFile } from "./half-done.ts";

type Marking = Extract<Planning, { phase: "mark" }>;

/** Their ids are kept in the run's row. A chain beyond them stays unresolved, and its retry finds nothing to do. */
const MAX_TAKEN_FROM = 500;

/** The last phase of planning a listing. */
export async function markFiles(session: Session, from: Marking): Promise<void> {
  const { run } = session;
  const { host } = session.parts;
  const takenFrom = new Set(from.takenFrom);
  for (let page = from.page; page < run.plan.pages; page++) {
    if (page > from.page && session.outOfTime) return;
    const { items } = await readPageState(host, run, page);
    const files = items.flatMap(({ file, absent }) => (file && !absent ? [file] : []));
    await markPage(session, page, files, takenFrom);
    session.advancePlan({ phase: "mark", page: page + 1, takenFrom: [...takenFrom] });
  }
  await session.turnTo(0);
  if (run.source.type === "listing") await resolveFailedListings(host, run, run.order);
  for (const chain of takenFrom) session.owe({ type: "relisted", chain });
  if (callsOncePerFile(session.parts.version)) run.plan.fileCalls ??= "planned";
  session.advancePlan(undefined);
}

/**
 * The run is saved between reading a mark and writing it. Only a saved plan may claim its files, and a worker that has
 * lost its lease must not take them from a later run.
 */
async function markPage(session: Session, page: number, files: SourceFile[], takenFrom: Set<string>): Promise<void> {
  const { run } = session;
  const { host } = session.parts;
  const keys = files.map((file) => markKeyOfFile(run, file));
  const own = { chain: run.chain, retryNumber: run.retryNumber, order: orderNow(host) };
  for (;;) {
    const stored = await seenFiles.getMany(host, keys);
    if (files.some(({ problem }, index) => !problem && !stored[index])) run.newFileAt ??= host.clock.now();
    for (const chain of stored.map((mark) => mark?.value?.chain ?? run.chain))
      if (chain !== run.chain && takenFrom.size < MAX_TAKEN_FROM) takenFrom.add(chain);
    session.advancePlan({ phase: "mark", page, takenFrom: [...takenFrom] });
    await session.commit();
    const marked = await sideBySide([...keys.entries()], async ([index, key]) => {
      const mark = stored[index] ?? null;
      return (
        (mark?.value && keeps(mark.value, run)) || (await seenFiles.save(host, key, { ...own, page }, mark)).written
      );
    });
    if (!marked.every(Boolean)) continue;
    const isCarried = (mark?: SeenFile): boolean => mark?.chain === run.chain && isInBasis(mark, run);
    const taken = files.filter((_, index) => !isCarried(stored[index]?.value));
    return markNames(session, taken, own);
  }
}

/** By the time that a half imported file is retried, its successor may have been imported and have gone. */
async function markNames({ run, parts }: Session, files: SourceFile[], own: NonNullable<SeenFile>): Promise<void> {
  if (!parts.steps.some(({ traits }) => traits.readsRows)) return;
  await sideBySide(files, (file) =>
    seenFiles.update(parts.host, markKeyOfName(run, file), (mark) =>
      mark && mark.order > own.order ? undefined : own,
    ),
  );
}

function keeps(mark: NonNullable<SeenFile>, run: Run): boolean {
  return mark.chain === run.chain && (mark.retryNumber === run.retryNumber || isInBasis(mark, run));
}
