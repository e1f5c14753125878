import { digest } from "../../values/digest.ts";
import { Refusal } from "../../values/refusal.ts";
import type { Core } from "../host.ts";
import { Records } from "../store/records.ts";
import type { Automation } from "./record.ts";

/** One entry of an automation's numbered history. The current one is part of the automation's own record. */
export interface Revision {
  version: number;
  /** Unknown for one that was applied in stored format 1. */
  at?: number | undefined;
  /** Digests: of the definition, and of the text that it was written as. */
  definition: string;
  text?: string | undefined;
}

const revisions = new Records<Revision>();
const texts = new Records<string>();

export function revisionPartitions(incarnation: string): [revisions: string, texts: string] {
  return [`revision#${incarnation}`, `text#${incarnation}`];
}

export function digestOfText(text: string): string {
  return digest([text], 16);
}

export async function storeText(core: Core, incarnation: string, text: string): Promise<void> {
  await texts.save(core, { partition: revisionPartitions(incarnation)[1], sort: digestOfText(text) }, text, null);
}

export async function textOf(core: Core, incarnation: string, { text }: Revision): Promise<string | undefined> {
  if (text === undefined) return undefined;
  return (await texts.get(core, { partition: revisionPartitions(incarnation)[1], sort: text }))?.value;
}

function currentRevision({ version, appliedAt, definition, text }: Automation): Revision {
  return { version, at: appliedAt, definition, text };
}

/** Stores the outgoing revision ahead of its replacement. Two edits that race store the same, so neither can be wrong. */
export async function archiveRevision(core: Core, automation: Automation): Promise<void> {
  const key = { partition: revisionPartitions(automation.incarnation)[0], sort: sortOf(automation.version) };
  await revisions.save(core, key, currentRevision(automation), null);
}

/** Newest first, from `newest` down. */
export async function revisionsOf(
  core: Core,
  automation: Automation,
  limit: number,
  newest = automation.version,
): Promise<Revision[]> {
  const range = { after: sortOf(Math.min(newest + 1, automation.version)), descending: true, limit };
  const earlier = await revisions.query(core, revisionPartitions(automation.incarnation)[0], range);
  const current = newest >= automation.version ? [currentRevision(automation)] : [];
  return [...current, ...earlier.map(({ value }) => value)].slice(0, limit);
}

export async function requireRevision(core: Core, automation: Automation, version: number): Promise<Revision> {
  const [found] = await revisionsOf(core, automation, 1, version);
  if (found?.version === version) return found;
  throw new Refusal("not_found", `${automation.id} has no version ${version}. Its newest is ${automation.version}.`);
}

function sortOf(version: number): string {
  return String(version).padStart(10, "0");
}
