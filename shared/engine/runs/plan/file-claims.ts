import type { Trigger } from "../../../definition/definition.ts";
import type { Key } from "../../../ports/table.ts";
import { isOpen, type PageState, progressOf } from "../../../rules/page.ts";
import { digest } from "../../../values/digest.ts";
import { Failure } from "../../../values/failure.ts";
import type { SourceFile } from "../../../values/file.ts";
import type { Owned } from "../../automations/record.ts";
import { loadVersion } from "../../automations/versions.ts";
import type { Core } from "../../host.ts";
import { sideBySide } from "../../side-by-side.ts";
import { mergedEntries, unlessIndexNotReady } from "../../store/indexes.ts";
import { fileId, type SeenFile, seenFiles, seenKey } from "../../store/seen-keys.ts";
import { readPageState } from "../pages.ts";
import { changeRun, runKey, runs, troublePartition } from "../record.ts";
import { endOf, originOf, type Run, runId } from "../run.ts";
import { callsOncePerFile, isCall, isHalfDone, withCallsInFlight } from "./half-done.ts";

type Mark = NonNullable<SeenFile>;

const BATCH = 200;

/** A version of a file belongs to one chain at a time. This tells whether one run may have it. */
export class FileClaims {
  private readonly newestRuns = new Map<string, Run | undefined>();
  /** By chain and page. */
  private readonly halfDone = new Map<string, Set<string>>();

  constructor(
    private readonly core: Core,
    private readonly run: Run,
    private readonly trigger: Trigger,
  ) {}

  /** Those of `files` that may join the plan. */
  async available(files: SourceFile[]): Promise<SourceFile[]> {
    const marks = await marksOf(this.core, this.run, files);
    const available: SourceFile[] = [];
    for (const [index, file] of files.entries())
      if (await this.mayTake(file, marks[index] ?? null)) available.push(file);
    return available;
  }

  /** For each file that the chain had: whether a run of another chain has taken it since. */
  async lost(files: SourceFile[]): Promise<boolean[]> {
    return (await takersOf(this.core, this.run, files)).map((taker) => taker !== undefined);
  }

  /** Whether a run of another chain has since taken any version of the file. Only imports leave that mark. */
  async isNameTaken(file: SourceFile): Promise<boolean> {
    const mark = (await seenFiles.get(this.core, markKeyOfName(this.run, file)))?.value;
    return mark != null && isLater(mark, this.run);
  }

  private async mayTake(file: SourceFile, mark: SeenFile): Promise<boolean> {
    const { run, trigger } = this;
    if (mark === null) return true;
    if (mark.chain === run.chain) return !isInBasis(mark, run);
    if (run.retryNumber > 0 && isLater(mark, run)) return false;
    if (run.source.type === "listing" && trigger.type === "files" && trigger.select === "new") return false;

    if (!this.newestRuns.has(mark.chain)) this.newestRuns.set(mark.chain, await newestRun(this.core, run, mark.chain));
    const owner = this.newestRuns.get(mark.chain);
    if (!owner) return true;
    if (run.source.type === "listing") return !(await this.keepsFile(owner, file, mark));
    // A person who names a file takes it from a chain that only waits, and not from under a running one.
    if (endOf(owner)) return true;
    throw new Failure(
      "conflict",
      `${JSON.stringify(file.path)} belongs to run ${runId(owner)}, which has not finished.`,
    );
  }

  private async keepsFile(owner: Run, file: SourceFile, { withheld, page }: Mark): Promise<boolean> {
    const { phase } = owner.state;
    if (phase !== "unresolved") return phase !== "settled" && phase !== "expired";
    if (owner.plan.needsPerson === "unrepeatable" || withheld) return true;
    const key = `${owner.chain} ${page}`;
    if (!this.halfDone.has(key)) this.halfDone.set(key, await halfDoneFiles(this.core, owner, page));
    return this.halfDone.get(key)?.has(fileId(file)) === true;
  }
}

/** The ids of the files for which a later listing would repeat a call: those on one page of the plan, or on all. */
async function halfDoneFiles(host: Core, newest: Run, only: number | undefined): Promise<Set<string>> {
  const ids = new Set<string>();
  const run = await lastWholePlan(host, newest);
  const version = run?.definition && (await loadVersion(host, run.incarnation, run.definition));
  if (!run || !version || !callsOncePerFile(version)) return ids;
  const { steps } = version;
  for (let index = only ?? 0; index < run.plan.pages && index <= (only ?? index); index++) {
    const page = withCallsInFlight(await readPageState(host, run, index), run, steps);
    for (const [item, { file }] of page.items.entries())
      if (file && (await isHalfDone({ host, run, steps }, page, item, isCall))) ids.add(fileId(file));
  }
  return ids;
}

/** For each file that the chain had: the run of another chain that has taken it since, if one has. */
export async function takersOf(core: Core, run: Run, files: SourceFile[]): Promise<(string | undefined)[]> {
  return (await marksOf(core, run, files)).map((mark) => (mark && isLater(mark, run) ? runId(mark) : undefined));
}

/** Then the file came over with the earlier plan. A later mark is from a run that was canceled while it was marking. */
export function isInBasis(mark: Mark, { lineage }: Run): boolean {
  return lineage?.basis !== undefined && mark.retryNumber <= lineage.basis;
}

export function markKeyOfFile({ incarnation }: Owned, file: SourceFile): Key {
  return seenKey(incarnation, fileId(file));
}

export function markKeyOfName({ incarnation }: Owned, { url }: SourceFile): Key {
  return seenKey(incarnation, digest(["name", url]));
}

/** For a file whose copy has gone: a later listing would deliver it a second time. */
export async function withholdFile(core: Core, run: Run, file: string): Promise<void> {
  await seenFiles.update(core, seenKey(run.incarnation, file), (mark) =>
    mark?.chain === run.chain && !mark.withheld ? { ...mark, withheld: true } : undefined,
  );
}

/** Resolves a failed chain if later runs have taken every file for which it had something left to do. */
export async function resolveIfRelisted(core: Core, owned: Owned, chain: string): Promise<void> {
  const newest = await newestRun(core, owned, chain);
  if (newest?.state.phase !== "unresolved" || newest.plan.needsPerson) return;
  const run = await lastWholePlan(core, newest);
  if (!run?.definition) return;
  const { steps } = await loadVersion(core, run.incarnation, run.definition);
  const taker = await takerOfAll(core, run, (page, item) => steps.some(({ id }) => isOpen(progressOf(page, item, id))));
  if (taker) await changeRun(core, runKey(newest), { type: "resolved", by: "relisted", run: taker });
}

/** Of the chain's runs up to `newest`, the last that was planned to its end. */
export async function lastWholePlan(core: Core, newest: Run): Promise<Run | undefined> {
  if (!newest.plan.planning) return newest;
  const retryNumber = newest.lineage?.basis;
  const basis = retryNumber === undefined ? null : await runs.get(core, runKey({ ...newest, retryNumber }));
  return basis?.value.plan.planning ? undefined : basis?.value;
}

/** If later runs have taken every file for which something `isOwed`, and there is such a file: one of those runs. */
export async function takerOfAll(
  core: Core,
  run: Run,
  isOwed: (page: PageState, item: number) => boolean,
): Promise<string | undefined> {
  let taker: Mark | undefined;
  for (let index = 0; index < run.plan.pages; index++) {
    const page = await readPageState(core, run, index);
    const owed = page.items.filter(({ absent }, item) => !absent && isOwed(page, item));
    const marks = await marksOf(
      core,
      run,
      owed.flatMap(({ file }) => file ?? []),
    );
    if (marks.length < owed.length || !marks.every((mark) => mark && isLater(mark, run))) return undefined;
    taker = marks[0] ?? taker;
  }
  return taker && runId(taker);
}

/** After a good listing: those that failed before it have missed nothing. */
export async function resolveFailedListings(core: Core, { incarnation }: Owned, before: string): Promise<void> {
  for (let after: string | undefined; ; ) {
    const found = await mergedEntries(core, "attention", [troublePartition(incarnation, "unlisted")], {
      after,
      limit: BATCH,
    }).catch(unlessIndexNotReady);
    if (!found) return;
    const earlier = found.filter(({ sort }) => sort < before);
    await sideBySide(earlier, ({ key }) => changeRun(core, key, { type: "resolved", by: "relisted" }));
    if (earlier.length < BATCH) return;
    after = earlier.at(-1)?.sort;
  }
}

function isLater(mark: Mark, run: Run): boolean {
  return mark.chain !== run.chain && mark.order > originOf(run);
}

async function marksOf(core: Core, owned: Owned, files: SourceFile[]): Promise<SeenFile[]> {
  const stored = await seenFiles.getMany(
    core,
    files.map((file) => markKeyOfFile(owned, file)),
  );
  return stored.map((mark) => mark?.value ?? null);
}

async function newestRun(core: Core, { incarnation }: Owned, chain: string): Promise<Run | undefined> {
  const { partition } = runKey({ incarnation, chain, retryNumber: 0 });
  return (await runs.query(core, partition, { descending: true, limit: 1 }))[0]?.value;
}
