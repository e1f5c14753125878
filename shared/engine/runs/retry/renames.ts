import { isCallback } from "../../../definition/action.ts";
import { type AnalysedStep, below } from "../../../definition/analysis.ts";
import { stringifyJson } from "../../../values/json.ts";

/** By new id, the old: a step that has gone, where one has come that is the same under another name. */
export function renamesBetween(
  former: AnalysedStep[],
  present: AnalysedStep[],
  hasFailed: (step: string) => boolean,
): Map<string, string> {
  const gone = new Set(former.filter(({ id }) => !present.some((step) => step.id === id)));
  const renamed = new Map<string, string>();
  const isTwin = (old: AnalysedStep, step: AnalysedStep): boolean => {
    const askers = sendersOf(step, present);
    // Two callbacks look alike. Which question one stands for shows only in who sent its URL.
    if (askers.length > 0) return sendersOf(old, former).some((id) => askers.includes(id));
    return old.fingerprint === step.fingerprint;
  };
  const isMended = (old: AnalysedStep, step: AnalysedStep): boolean =>
    hasFailed(old.id) && loopTarget(old) !== undefined && loopTarget(old) === loopTarget(step);

  for (const matches of [isTwin, isMended]) {
    for (const step of present.filter(({ id }) => !renamed.has(id) && !former.some((old) => old.id === id))) {
      const old = [...gone].find((each) => matches(each, step));
      if (old && gone.delete(old)) renamed.set(step.id, old.id);
    }
  }
  return renamed;
}

/**
 * By new id, the old: the one `set` with a `$uuid()` that has come for the one that has gone, and is edited too. It is
 * worked out anew, and takes over only what its UUIDs are made from.
 */
export function uuidHeir(
  former: AnalysedStep[],
  present: AnalysedStep[],
  renamed: ReadonlyMap<string, string>,
): [string, string][] {
  const kept = present.map(({ id }) => renamed.get(id) ?? id);
  const [gone, ...moreGone] = former.filter((step) => makesUuid(step) && !kept.includes(step.id));
  const [come, ...moreCome] = present.filter(
    (step) => makesUuid(step) && !renamed.has(step.id) && !former.some(({ id }) => id === step.id),
  );
  return gone && come && moreGone.length + moreCome.length === 0 ? [[come.id, gone.id]] : [];
}

export function makesUuid({ action }: AnalysedStep): boolean {
  return action.type === "set" && /\$uuid\b/.test(stringifyJson(action.config));
}

/** The steps that read a callback's URL. */
function sendersOf({ id, action }: AnalysedStep, steps: AnalysedStep[]): string[] {
  const senders = steps.filter(({ operationReads }) => below(operationReads, "callbacks", id).length > 0);
  return isCallback(action) ? senders.map((sender) => sender.id) : [];
}

/** A loop that failed halfway is the same if it takes the same list to the same place, whatever else was mended. */
function loopTarget({ each, action }: AnalysedStep): string | undefined {
  if (each === undefined || action.type !== "http") return undefined;
  return JSON.stringify([each, action.config.method, action.config.connection, action.config.url]);
}
