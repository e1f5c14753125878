import type { HealthStatus } from "../api/resources.ts";
import { formatDuration } from "../values/duration.ts";
import type { Health } from "./health.ts";

/** All that bears on whether an automation is well. Times are ISO 8601. */
export interface Symptoms {
  health: Health;
  held: number;
  unresolved: number;
  retrying: number;
  /** Runs that wait for a redrive. */
  stuck: number;
  /** Why its definition cannot be read. */
  unreadable?: string | undefined;
  /** The secrets without which its trigger refuses events. */
  missingSecrets: string[];
  /** The logins that need a person: those of its connections, and its own. */
  logins: { connection?: string; why: string; next: string }[];
  /** Set while an expected event is missing. */
  silence: { since: string; within: number } | null;
  /** Why the newest of the unresolved failed, or else the newest of those that are being retried. */
  cause: { step: string | null; kind: string; message: string } | null;
  /** Its trigger has a clock, and so can bring a run for a trial. */
  hasClock: boolean;
  nextFireAt: string | null;
  nextTrialAt: string | null;
}

export interface Diagnosis {
  status: HealthStatus;
  why: string;
  next: string;
}

/** The one verdict that the API, the command line and the console all show. The worst thing names it, and all are told. */
export function diagnose(symptoms: Symptoms): Diagnosis {
  const [worst, ...others] = findings(symptoms);
  if (!worst) {
    const { nextFireAt } = symptoms;
    return {
      status: "ok",
      why: "Nothing needs attention.",
      next: nextFireAt ? `It fires at ${nextFireAt}.` : "It waits for events.",
    };
  }
  return { ...worst, why: [worst, ...others].map(({ why }) => why).join(" ") };
}

function* findings(symptoms: Symptoms): Generator<Diagnosis> {
  const { health, held, unresolved, retrying, stuck, missingSecrets, cause, nextFireAt } = symptoms;
  const { state, lastError, failures } = health;
  if (symptoms.unreadable) {
    yield {
      status: "stuck",
      why: `${symptoms.unreadable} Its events are refused.`,
      next: "Apply a definition that this release reads, delete it, or go back to the later release.",
    };
  }
  if (missingSecrets.length > 0) {
    const names = missingSecrets.join(", ");
    yield {
      status: "missing_secret",
      why: `Events are refused, because the secret ${names} is not set.`,
      next: `Set ${names}. Senders that do not try again must be asked to resend.`,
    };
  }
  for (const { connection, why, next } of symptoms.logins) {
    const who = connection === undefined ? "It" : `The connection ${connection}`;
    yield { status: "needs_login", why: `${who} cannot log in. ${why}`, next };
  }
  if (state === "stopped") {
    yield {
      status: "stopped",
      why: `It stopped at ${health.points} penalty points. ${lastError ? describe(lastError) : ""}`.trim(),
      next: `${trialOf(symptoms)} the cause${unresolved > 0 ? ", retry what failed," : ""} and resume it.`,
    };
  }
  if (stuck > 0) {
    yield {
      status: "stuck",
      why: `${count(stuck, "run keeps", "runs keep")} crashing workers.`,
      next: "Read the log, then redrive.",
    };
  }
  if (unresolved > 0) {
    const told = state === "stopped" && cause?.message === lastError?.message;
    yield {
      status: "unresolved",
      why: `${count(unresolved, "run has", "runs have")} failed with no retry to come. ${cause && !told ? describe(cause) : ""}`.trim(),
      next: `Mend the cause and retry ${unresolved === 1 ? "it" : "them"}, or dismiss what is not wanted.`,
    };
  }
  if (failures > 0 && state === "active") {
    const times = failures === 1 ? "its last firing" : `its last ${failures} firings`;
    yield {
      status: "trigger_failing",
      why: `The trigger failed in ${times}${lastError && !lastError.step ? ` (${lastError.kind}): ${sentence(lastError.message)}` : "."}`,
      next: nextFireAt ? `It tries again at ${nextFireAt}.` : "It keeps trying.",
    };
  }
  if (symptoms.silence) {
    const { since, within } = symptoms.silence;
    yield {
      status: "missing",
      why: `No event has come since ${since}, and one is expected within ${formatDuration(within)}.`,
      next: "Find out why the source sends nothing. The next event clears this.",
    };
  }
  if (state === "paused") yield { status: "paused", why: "It is paused.", next: "Resume it when it should go on." };
  if (retrying > 0) {
    const told = unresolved > 0 || state === "stopped";
    yield {
      status: "retrying",
      why: `${count(retrying, "run is", "runs are")} being retried after an error. ${cause && !told ? describe(cause) : ""}`.trim(),
      next: "Nothing needs doing unless the error lasts.",
    };
  }
  if (held > 0) {
    yield {
      status: "releasing",
      why: `${count(held, "event is", "events are")} held.`,
      next: "They are being released, faster with each that succeeds.",
    };
  }
}

/** What a stopped automation does by itself, and the first word of what a person can do. */
function trialOf({ nextTrialAt, hasClock, held }: Symptoms): string {
  if (!nextTrialAt) return "Mend";
  if (hasClock || held > 0) return `Its next trial is due at ${nextTrialAt}. Or mend`;
  return "Nothing is held, so it can make no trial until an event or a retry comes. Mend";
}

function describe({ step, kind, message }: NonNullable<Symptoms["cause"]>): string {
  return `${step ? `Step ${step}` : "It"} failed (${kind}): ${sentence(message)}`;
}

function sentence(text: string): string {
  return /[.!?…]$/.test(text) ? text : `${text}.`;
}

function count(amount: number, one: string, many: string): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? one : many}`;
}
