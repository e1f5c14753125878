import { canonicalJson, isJsonObject, type Json } from "../values/json.ts";
import { type EarlierRows, keyOfRecord, type Members, recordsOf } from "./batches.ts";
import { DigestMap } from "./digest-map.ts";
import { readJsonText } from "./page.ts";

/** What a record is known by. Null if it has no such thing. */
type Essence = (record: Json) => Json;

/** Records with more names among them than this have no shape to speak of. */
const MAX_FIELDS = 1000;

/** How a list compares with the earlier rows of its loop. */
interface Comparison {
  /** Records that may have been delivered have gone and unknown ones have come, so these may be those. */
  isDoubtful: boolean;
  /** Every record has an essence of its own, in the list and among the earlier rows. */
  isUnique: boolean;
  /** The fields of the records that have gone, and of the list's. */
  fields: [Set<string>, Set<string>];
}

/**
 * What records are known by after an edit of `each`: what the step `reads` of them, or else something that the edit has
 * left alone and that tells them all apart. Null if nothing shows which have been delivered.
 */
export async function recognition(
  members: Members,
  earlier: EarlierRows,
  reads: Essence,
): Promise<Pick<Members, "essence" | "isLoose"> | null> {
  const { isDoubtful, fields } = await compare(members, earlier, reads);
  if (!isDoubtful) return { essence: reads };
  for (const essence of [...sharedFields(...fields), valuesOf, idOf]) {
    const { isDoubtful, isUnique } = await compare(members, earlier, essence);
    if (isUnique && !isDoubtful) return { essence, isLoose: true };
  }
  return null;
}

/** For fields that were only added, or only dropped. */
function sharedFields(before: Set<string>, now: Set<string>): Essence[] {
  const [fewer, more] = before.size < now.size ? [before, now] : [now, before];
  if (fewer.size === 0 || more.size > MAX_FIELDS || [...fewer].some((name) => !more.has(name))) return [];
  return [(record) => (isJsonObject(record) ? [...fewer].map((name) => record[name] ?? null) : null)];
}

/** For fields that were only renamed. */
function valuesOf(record: Json): Json {
  if (!isJsonObject(record)) return null;
  return Object.values(record)
    .map((value) => canonicalJson(value))
    .sort();
}

function idOf(record: Json): Json {
  return isJsonObject(record) ? (record.id ?? null) : null;
}

async function compare(members: Members, earlier: EarlierRows, essence: Essence): Promise<Comparison> {
  const [unmatched, met] = [new DigestMap(), new DigestMap()];
  const fields: Comparison["fields"] = [new Set(), new Set()];
  let [unknown, hasGone, isUnique] = [0, false, true];
  const countIn = (counts: DigestMap, record: Json): bigint => {
    const known = essence(record);
    const key = keyOfRecord(known);
    if (known === null || counts.get(key) > 0) isUnique = false;
    counts.set(key, counts.get(key) + 1);
    return key;
  };

  for await (const page of members.pages()) {
    for (const { text } of page.filter(({ problem }) => problem === undefined)) {
      const record = readJsonText(text);
      countIn(unmatched, record);
      noteFields(fields[1], record);
      unknown++;
    }
  }
  for (const which of ["done", "open"] as const) {
    for await (const [, { element, operation }] of earlier.rows(which)) {
      if (!element.value || element.problem !== undefined) continue;
      for (const record of recordsOf(element)) {
        const key = countIn(met, record);
        if (unmatched.get(key) > 0) {
          unmatched.set(key, unmatched.get(key) - 1);
          unknown--;
        } else if (which === "done" || operation.unanswered) {
          hasGone = true;
          noteFields(fields[0], record);
        }
      }
    }
  }
  return { isDoubtful: hasGone && unknown > 0, isUnique, fields };
}

function noteFields(fields: Set<string>, record: Json): void {
  if (isJsonObject(record) && fields.size <= MAX_FIELDS) for (const name of Object.keys(record)) fields.add(name);
}
