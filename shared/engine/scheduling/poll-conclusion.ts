import type { TriggerOf } from "../../definition/definition.ts";
import { reads } from "../../definition/references.ts";
import { hasReached, notPastPresent } from "../../rules/cursor.ts";
import { type JsonText, readJsonText } from "../../rules/page.ts";
import { stringifyJson } from "../../values/json.ts";
import { type Backfill, newReading, type PollPosition, type Reading } from "./poll-position.ts";

/** A busy source has something new each time, and its cursor must move all the same. */
const MAX_REREADS = 3;

interface Conclusion {
  position: PollPosition;
  /** The firing has no more to read. */
  isDone: boolean;
  /** The reading has covered all that is new. */
  isWhole?: true;
}

/** What follows a reading's last page: the pages once more, the next part of a backfill, or a new cursor. */
export function afterReading(
  position: PollPosition,
  reading: Reading,
  trigger: TriggerOf<"poll">,
  firing: Reading["firing"],
): Conclusion {
  const { cursor, etag, startedAt, rereads = 0 } = reading;
  const from = position.backfill?.cursor ?? position.cursor;
  const kept =
    cursor === undefined ? from : stringifyJson(notPastPresent(readJsonText(cursor), startedAt, trigger.cursor));
  // An ETag speaks only for the question that it answered.
  const asksAnew = kept !== from && reads(trigger.request, "cursor", "template");

  // When a record is edited or deleted between two counted pages, another slides onto the page that was just read.
  // The new cursor would hide it for good, so the pages are read again until they hold nothing new.
  if (asksAnew && reading.mayHaveSlid && (rereads === 0 || reading.found) && rereads < MAX_REREADS) {
    const again = { ...newReading(firing, startedAt), cursor, renamed: reading.renamed, rereads: rereads + 1 };
    return { position: { ...position, reading: again }, isDone: false };
  }

  // Its readings do not count as whole: pages that are newer than its cursor may have gone unread.
  if (position.backfill) {
    const backfill = asksAnew ? nextBackfill(position.backfill, kept, position.cursor) : undefined;
    return { position: { ...position, reading: undefined, backfill }, isDone: !backfill };
  }

  // A cursor that was reset may take several readings to pass all that is known by a former key.
  const isCatchingUp = Boolean(position.rekeying?.moved && asksAnew && reading.renamed);
  return {
    position: {
      ...position,
      stage: "following",
      pass: position.pass + 1,
      cursor: kept,
      etag: asksAnew ? undefined : etag,
      unchanged: undefined,
      reading: undefined,
      rekeying: isCatchingUp ? position.rekeying : undefined,
      formerReleaseAt: undefined,
    },
    // A reading that an earlier poll began has not seen what arrived since.
    isDone: reading.firing === firing && !isCatchingUp,
    isWhole: true,
  };
}

/** A source may give only so much for one cursor. So a backfill goes on until it has caught up, or finds no other items. */
function nextBackfill(
  { layer, before, latest }: Backfill,
  cursor: JsonText | undefined,
  own: JsonText | undefined,
): Backfill | undefined {
  if (cursor === undefined || latest === undefined || latest === before) return undefined;
  return own !== undefined && hasReached(readJsonText(cursor), readJsonText(own))
    ? undefined
    : { cursor, layer, before: latest };
}
