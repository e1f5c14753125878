import { type AnalysedStep, below, isEffect, narrowed, type ScopePath } from "../../../definition/analysis.ts";
import { type LoadedItem, progressOf, readJsonText } from "../../../rules/page.ts";
import { totalOf } from "../../../rules/tally.ts";
import { Failure, orFailure } from "../../../values/failure.ts";
import { canonicalJson, isJsonObject, type Json, stringifyJson } from "../../../values/json.ts";
import { mergePatch } from "../../../values/merge-patch.ts";
import { invalidField } from "../../../values/refusal.ts";
import type { Version } from "../../automations/versions.ts";
import type { Core } from "../../host.ts";
import { itemMasker, secretsIfReadable, secretsOf } from "../../scopes.ts";
import { labelOf } from "../intake/label.ts";
import { orderingOf } from "../intake/ordering.ts";
import { readEvent, readItem, readPageState, storePayload, withStoredPayloads } from "../pages.ts";
import { type Correction, type Ending, endOf, type Run } from "../run.ts";

/** Applies a person's merge patch to a chain's item. What it stores goes with `run`. */
export async function correctionOf(core: Core, run: Run, version: Version, patch: Json): Promise<Correction> {
  const before = run.source.type === "item" ? await readEvent(core, run) : undefined;
  if (before?.value === undefined) throw invalidField("patch", "corrects an event, and this run has files or a notice");
  const masker = itemMasker(await secretsOf(core, version), before, run.time);
  const original = readJsonText(before.value);
  // By the standard such a patch replaces the whole item, and its steps would succeed at doing nothing.
  if (isJsonObject(original) ? !isJsonObject(patch) : patch === null)
    throw invalidField("patch", 'must be an object of the fields to change, such as { "email": "kim@example.com" }');
  const shown = masker.json(readJsonText(before.shown ?? before.value));
  const value = mergePatch(original, unmasked(patch, original, shown, maskedTexts(original, shown), "patch"));

  masker.learn(value);
  const masked = masker.json(value);
  const item: LoadedItem = {
    ...before,
    value: stringifyJson(value),
    shown: masked === value ? undefined : stringifyJson(masked),
  };
  const ordering = await orFailure(() => orderingOf(core, version, run, item));
  if (ordering instanceof Failure)
    throw invalidField("patch", `leaves an event that has no place in order: ${masker.text(ordering.message)}`);
  return {
    item: await withStoredPayloads(core, run, item),
    patch: await storePayload(core, run, stringifyJson(masker.json(patch))),
    retryNumber: run.retryNumber + 1,
    isUnsent: endOf(run)?.status === "success" || run.lineage?.correction?.isUnsent,
  };
}

/** Refuses to correct a run in which every step was done: finished work stands, whatever the item says now. */
export async function checkCorrectable(core: Core, run: Run, { digest, steps }: Version): Promise<void> {
  if (endOf(run)?.status !== "success" || run.definition !== digest || run.source.type !== "item") return;
  const page = await readPageState(core, run, 0);
  if (!steps.some(({ id }) => progressOf(page, 0, id).hasUnwanted))
    throw invalidField("patch", "would reach no step, since all are done. Name the step to send again with from");
}

/** Whether a correction turns a condition shows only in the run. One that has not must not pass for delivered. */
export function verdictOfCorrected({ lineage, plan }: Run, steps: AnalysedStep[], status: Ending): Ending {
  if (!lineage?.correction?.isUnsent) return status;
  const effects = steps.filter(isEffect);
  const hasSent = (effects.length > 0 ? effects : steps).some(({ id }) => totalOf(plan.tally, "success", id) > 0);
  if (hasSent || plan.foundDone) lineage.correction = { ...lineage.correction, isUnsent: undefined };
  if (!lineage.correction.isUnsent || status !== "success") return status;
  const message =
    "The correction has reached no step: each was done before, or is skipped. " +
    "Retry from the step that is to be sent again, correct the event further, or dismiss this run.";
  Object.assign(plan, { error: { kind: "invalid", message }, needsPerson: "unfit" });
  return "failure";
}

export async function correctedLabel(
  core: Core,
  run: Run,
  version: Version,
  { item }: Correction,
): Promise<string | undefined> {
  const setting = { version, time: run.time, secrets: await secretsIfReadable(core, version) };
  return (await labelOf(core.clock, setting, await readItem(core, run, item))) ?? run.label;
}

/** Whether something that `paths` read of the item is no longer what it was. */
export function readsChange(before: Json, after: Json, paths: ScopePath[]): boolean {
  const read = below(paths, "item");
  return read.length > 0 && canonicalJson(narrowed(before, read)) !== canonicalJson(narrowed(after, read));
}

/** A patch replaces a list whole, so one that was copied from the shown item brings masks along. None is ever sent. */
function unmasked(
  patch: Json,
  original: Json | undefined,
  shown: Json | undefined,
  masks: Set<Json>,
  at: string,
): Json {
  const inside = (value: Json, name: string | number): Json =>
    unmasked(value, memberOf(original, name), memberOf(shown, name), masks, `${at}.${name}`);
  if (isJsonObject(patch)) return Object.fromEntries(Object.entries(patch).map(([name, v]) => [name, inside(v, name)]));
  if (Array.isArray(patch)) {
    // Once members have come or gone, a place in the list no longer tells whose secret a mask stands for.
    const isAligned = Array.isArray(shown) && shown.length === patch.length && !isReordered(patch, shown);
    return patch.map((value, index) =>
      isAligned ? inside(value, index) : unmasked(value, undefined, undefined, masks, `${at}.${index}`),
    );
  }
  if (patch === shown && original !== undefined) return original;
  if (typeof patch !== "string" || masks.size === 0 || !(masks.has(patch) || isEditedMask(patch, original, shown)))
    return patch;
  throw invalidField(at, "holds a mask (***) in place of a value. Leave the field out, or give its real value");
}

function isEditedMask(text: string, original: Json | undefined, shown: Json | undefined): boolean {
  return text.includes("***") && typeof shown === "string" && shown !== original;
}

function isReordered(patch: Json[], shown: Json[]): boolean {
  const texts = shown.map(canonicalJson);
  const known = new Set(texts);
  return patch.map(canonicalJson).some((text, index) => text !== texts[index] && known.has(text));
}

/** The texts that are shown in place of something else. */
function maskedTexts(original: Json | undefined, shown: Json, found = new Set<Json>()): Set<Json> {
  if (typeof shown === "string" && shown !== original) found.add(shown);
  if (Array.isArray(shown) || isJsonObject(shown))
    for (const [name, member] of Object.entries(shown)) maskedTexts(memberOf(original, name), member, found);
  return found;
}

function memberOf(value: Json | undefined, name: string | number): Json | undefined {
  const isHolder = Array.isArray(value) || isJsonObject(value);
  return isHolder && Object.hasOwn(value, name) ? (value as Record<string, Json>)[name] : undefined;
}
