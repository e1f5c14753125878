import type { AnalysedStep } from "../../../definition/analysis.ts";
import type { Call, Operation } from "../../../rules/page.ts";
import type { Run } from "../run.ts";

/** Where a step's calls go, as far as its text tells. */
export type Service = Pick<Call, "connection" | "origin">;

export function serviceOf({ action }: AnalysedStep): Service {
  if (action.type !== "http") return {};
  const { connection, url } = action.config;
  return connection === undefined ? { origin: /^\w+:\/\/[^/?{]+(?=[/?]|$)/.exec(url)?.[0] } : { connection };
}

/** An origin that comes from data, a secret or a connection could be any. */
export function mayBeOneService(one: Service, other: Service): boolean {
  if (one.connection !== undefined && other.connection !== undefined) return one.connection === other.connection;
  return !one.origin || !other.origin || one.origin === other.origin;
}

/** A POST or PATCH that changes something. Only its key keeps a repeat from doing so twice. */
export function reliesOnKey({ action, traits }: AnalysedStep): boolean {
  return action.type === "http" && !traits.lookup && ["POST", "PATCH"].includes(action.config.method);
}

/** A person has retried this one run, or has forced many. */
export function isAskedFor({ lineage }: Run): boolean {
  return lineage?.retry?.by === "person" || lineage?.retry?.force === true;
}

/** The service may have taken an earlier call of the operation, and would not know `call` for a repeat. */
export function mayDouble({ unanswered = [] }: Operation, call: Call): boolean {
  return unanswered.some((earlier) => earlier.key !== call.key && mayBeOneService(earlier, call));
}

/** The calls in doubt once `call` is made, which is the last. It stands for the earlier ones to its service. */
export function unansweredWith({ unanswered = [] }: Operation, call: Call, mayBeRepeat: boolean): Call[] {
  const elsewhere = unanswered.filter((earlier) => !mayBeOneService(earlier, call));
  const isRepeat = mayBeRepeat || unanswered.some(({ key }) => key === call.key);
  return [...elsewhere, ...(isRepeat ? [call] : []), call];
}
