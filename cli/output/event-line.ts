import { EVENT_LEVELS, type EventFields, type EventName } from "../../shared/ports/telemetry.ts";
import { type Span, toned } from "./printer.ts";
import { counted, roughly } from "./words.ts";

const TONES = { debug: "dim", info: "green", warn: "yellow", error: "red" } as const;

/** `step.waiting  orders  step contact waits 15s for its retry: crm.example answered 503  run=…` */
export function eventLine(event: EventName, { automation, message, ...fields }: EventFields): Span[] {
  const [headline, rest] = headlineOf(event, fields);
  const told = [headline, message].filter(Boolean).join(": ");
  const details = Object.entries(rest).filter(([, value]) => value != null);
  const failed = event === "run.finished" && String(fields.status).endsWith("failure");
  return [
    toned(failed ? "red" : TONES[EVENT_LEVELS[event]], event.padEnd(18)),
    toned("bold", automation ? ` ${automation}` : ""),
    told && `  ${told}`,
    toned("dim", details.map(([name, value]) => `  ${name}=${value}`).join("")),
  ];
}

/** The commonest events in words, and the fields that those leave out. */
function headlineOf(event: EventName, fields: EventFields): [string, EventFields] {
  switch (event) {
    case "trigger.fired": {
      const { trigger, runs, ...rest } = fields;
      return [`${trigger} started ${counted(Number(runs), "run")}`, rest];
    }
    case "run.finished": {
      const { status, label, ...rest } = fields;
      return [label ? `${status}, ${label}` : String(status), rest];
    }
    case "step.waiting": {
      const { step, delayMs, ...rest } = fields;
      return [`step ${step} waits ${roughly(Number(delayMs))} for its retry`, rest];
    }
    default:
      return ["", fields];
  }
}
