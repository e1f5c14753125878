import type { CallContext } from "../../calls/context.ts";
import type { TriggerOf } from "../../definition/definition.ts";
import {
  countOf,
  extendTrail,
  isCounted,
  isPastLastPage,
  type NextPage,
  repeatsPage,
} from "../../http/paging/trail.ts";
import { laterCursor } from "../../rules/cursor.ts";
import { type JsonText, readJsonText } from "../../rules/page.ts";
import { type Page, type Position, readPage } from "../../triggers/poll/page.ts";
import { digest } from "../../values/digest.ts";
import { Failure } from "../../values/failure.ts";
import { type Json, stringifyJson } from "../../values/json.ts";
import { ownedBy, ownerOf } from "../automations/record.ts";
import { orderNow } from "../runs/record.ts";
import type { FiringContext } from "./kind.ts";
import { KnownKeys } from "./known-keys.ts";
import { afterReading } from "./poll-conclusion.ts";
import { PageSorter, type Sorted } from "./poll-findings.ts";
import { type Finding, PollIntake } from "./poll-intake.ts";
import {
  afterAnswer,
  formerKeysOf,
  newReading,
  type PollPosition,
  positionFor,
  type Reading,
} from "./poll-position.ts";
import { mayContinue } from "./settle.ts";

/** A cursor or a page token is kept in the trigger's row. */
export const MAX_POSITION_CHARS = 16 * 1024;

/** A full first page keeps its ETag when a second begins behind it, so every twelfth poll asks without one. */
const MAX_UNCHANGED = 11;

/** Newer pages that wait for older ones are kept in memory up to this size. */
const MAX_WAITING_CHARS = 4 * 1024 * 1024;

/**
 * Reads a source page by page. `position` never runs ahead of what is stored, once `read` has returned or its error
 * has been followed by `suspend` or `breakOff`.
 */
export class PollReader {
  position: PollPosition;
  readonly intake: PollIntake;
  private readonly known: KnownKeys;
  private readonly sorter: PageSorter;
  private formerKeys: (string | undefined)[] | undefined;
  /** The findings of a newest-first reading, by page. They start when it ends, so that the oldest go first. */
  private waiting: Finding[][] = [];
  private waitingChars = 0;

  constructor(
    private readonly trigger: TriggerOf<"poll">,
    private readonly context: FiringContext,
    private readonly calls: CallContext,
  ) {
    this.position = positionFor(trigger, context.version, context.state.position);
    this.known = new KnownKeys(context.host, context.automation.incarnation);
    this.intake = new PollIntake(context, this.known);
    this.sorter = new PageSorter(trigger, context.automation, this.known, calls.masker);
  }

  /** False if time ran out first, or the automation was paused or stopped. */
  async read(): Promise<boolean> {
    const { firing, budget } = this.context;
    const { spool } = this.position;
    if (spool) {
      this.position = { ...this.position, spool: await this.intake.resume(spool) };
      if (this.position.spool) return false;
      if (spool.ends === firing.id) return true;
      if (budget.isSpent()) return false;
    }
    // An edit or a crash has ended the reading that these were waiting for.
    if (this.position.setAside && !this.position.reading) {
      await this.startWaiting();
      if (this.position.spool) return false;
    }
    await this.guardScroll();
    for (;;) {
      const isDone = (await this.readNextPage()) && !this.beginBackfill();
      if (this.position.spool) {
        if (isDone) this.position = { ...this.position, spool: { ...this.position.spool, ends: firing.id } };
        break;
      }
      if (isDone) return true;
      if (budget.isSpent() || !(await this.mayGoOn())) break;
    }
    await this.suspend();
    return false;
  }

  /** For a reading that will go on from where it stands. */
  async suspend(): Promise<void> {
    if (this.waiting.length === 0) return;
    const blob = await this.intake.putAway(this.takeWaiting());
    this.position = { ...this.position, setAside: [blob, ...(this.position.setAside ?? [])] };
  }

  /** For one that will start over. A page that keeps failing must not hide the ones before it, so those start now. */
  async breakOff({ isOutage }: Failure): Promise<void> {
    await this.startWaiting();
    // A backfill's cursor may be what the source fails on, and would then keep the poll from its own for ever.
    this.position = {
      ...this.position,
      reading: undefined,
      ...(!isOutage && { backfill: undefined, askedBackfill: undefined }),
    };
  }

  private beginBackfill(): boolean {
    const { askedBackfill, ...position } = this.position;
    if (askedBackfill) this.position = { ...position, reading: undefined, backfill: askedBackfill };
    return askedBackfill !== undefined;
  }

  private async startWaiting(): Promise<void> {
    const { pass, setAside } = this.position;
    if (this.waiting.length === 0 && !setAside) return;
    const spool = await this.intake.store(this.takeWaiting(), pass, setAside);
    this.position = { ...this.position, spool, setAside: undefined };
  }

  private takeWaiting(): Finding[] {
    this.waitingChars = 0;
    return this.waiting.splice(0).reverse().flat();
  }

  /** A scroll gives each page once, under one token. After a crash that token would lead past the page in hand. */
  private async guardScroll(): Promise<void> {
    const { next, trail } = this.position.reading ?? {};
    const asked = jsonOf(next) as NextPage | undefined;
    const isToken = asked && "page" in asked && countOf(asked) === undefined;
    if (isToken && (trail?.pages === 1 || trail?.repeats)) {
      await this.context.holdOn({ position: { ...this.position, reading: undefined } });
    }
  }

  /** True if the firing has no more to read. */
  private async readNextPage(): Promise<boolean> {
    const { host, firing } = this.context;
    const before = this.position.reading ?? newReading(firing.id, host.clock.now());
    const page = await readPage(this.trigger, await this.placeOf(before), this.calls);
    if ("unchanged" in page) {
      if (!this.trigger.newestFirst)
        this.position = { ...this.position, unchanged: (this.position.unchanged ?? 0) + 1 };
      return true;
    }
    const { ids, news, renamed, findings, layer } = await this.store(page, before);

    const { backfill } = this.position;
    if (backfill && ids.length > 0)
      this.position = { ...this.position, backfill: { ...backfill, latest: digest(ids) } };

    const next = textOf(page.next, "next");
    if (page.next && next && isPastLastPage(before.trail, ids, next, countOf(page.next))) {
      // New records can also push a whole page into the next one's place. One more page tells the two apart.
      if (before.repeated || !before.found) return this.conclude(before);
      this.position = { ...this.position, reading: { ...before, next, repeated: true } };
      return false;
    }
    const cursor = laterCursor(jsonOf(before.cursor), page.cursor, this.trigger.newestFirst);
    const asked = jsonOf(before.next) as NextPage | undefined;
    const reading: Reading = {
      ...before,
      // Only what the first reading covered has been looked at twice.
      cursor: before.rereads ? before.cursor : textOf(cursor, "cursor"),
      etag: asked ? before.etag : page.etag,
      found: before.found || findings.length > 0,
      renamed: before.renamed || renamed,
      mayHaveSlid: before.mayHaveSlid || (asked && ids.length > 0 && isCounted(asked)),
      repeated: undefined,
      layer,
    };
    // A baseline or a backfill spans all pages, and an empty page that points on proves nothing.
    const readsAll =
      !this.trigger.newestFirst || this.position.stage !== "following" || this.position.rekeying || backfill;
    if (!page.next || !next || !(readsAll || news || page.items.length === 0)) return this.conclude(reading);
    const trail = extendTrail(reading.trail, ids, next, "url" in page.next);
    this.position = { ...this.position, paged: true, reading: { ...reading, next, trail } };
    return false;
  }

  private async store(page: Page, { next, trail, layer }: Reading): Promise<Sorted> {
    const { host, version } = this.context;
    const goesBackInTime = this.trigger.newestFirst && version.definition.order !== "none" && (page.next || next);
    const past = this.position.backfill?.layer;
    const top = layer ?? (goesBackInTime ? (past ?? { since: orderNow(host), depth: 0 }) : undefined);
    this.position = afterAnswer(this.position, page);
    const isChange = page.keyedByChange && !page.next && !next;
    const sorted = await (isChange
      ? this.sorter.sortChange(page, this.position)
      : this.sorter.sort(page, this.position, top));
    const findings = past ? sorted.findings.map((each) => ({ ...each, layer: each.layer ?? past })) : sorted.findings;
    const isBehindOthers = this.waiting.length > 0 || this.position.setAside !== undefined;
    if (!isBehindOthers && !(top && findings.some(({ run }) => run))) {
      const spool = await this.intake.store(findings, this.position.pass);
      this.position = { ...this.position, body: sorted.body ?? this.position.body, spool };
    } else if (findings.length > 0 && !repeatsPage(trail, sorted.ids)) {
      this.waiting.push(findings);
      for (const { run } of findings) this.waitingChars += run?.item.length ?? 0;
      if (this.waitingChars > MAX_WAITING_CHARS) await this.suspend();
    }
    return sorted;
  }

  private async mayGoOn(): Promise<boolean> {
    const { host, automation, firing } = this.context;
    const latest = await ownerOf(host, ownedBy(automation));
    return latest !== null && mayContinue(firing, latest);
  }

  private async placeOf({ next, rereads }: Reading): Promise<Position> {
    const { host, automation } = this.context;
    const {
      cursor,
      etag,
      unchanged = 0,
      paged,
      stage,
      gaveList = false,
      rekeying,
      formerReleaseAt,
      backfill,
    } = this.position;
    if (rekeying) this.formerKeys ??= await formerKeysOf(host, automation.incarnation, rekeying.from);
    const coversAll = this.trigger.newestFirst || (!paged && unchanged < MAX_UNCHANGED);
    return {
      cursor: jsonOf(backfill?.cursor ?? cursor),
      next: jsonOf(next) as NextPage | undefined,
      etag: coversAll && !rereads && !rekeying && !backfill ? etag : undefined,
      baselined: stage === "following",
      gaveList,
      formerKeys: (rekeying && this.formerKeys) ?? [],
      formerReleaseAt,
    };
  }

  /** True if the firing has no more to read. */
  private async conclude(reading: Reading): Promise<boolean> {
    await this.startWaiting();
    const { position, isDone, isWhole } = afterReading(this.position, reading, this.trigger, this.context.firing.id);
    if (isWhole && !position.spool) await this.known.remember();
    this.position = position;
    return isDone;
  }
}

function jsonOf(text: JsonText | undefined): Json | undefined {
  return text === undefined ? undefined : readJsonText(text);
}

function textOf(value: Json | undefined, field: string): JsonText | undefined {
  const text = value === undefined ? undefined : stringifyJson(value);
  if (text && text.length > MAX_POSITION_CHARS)
    throw new Failure("invalid", `${field} yields more than the limit of 16 KiB.`);
  return text;
}
