import type { EventFields, Telemetry } from "../ports/telemetry.ts";

/** For a fault of Mulligan's own. The sweeper or a later wake-up repairs what it left undone. */
export function reportFault(telemetry: Telemetry, error: unknown, fields: EventFields = {}): void {
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  telemetry.emit("engine.fault", { ...fields, message, stack });
}

/** Another worker has taken over, or a person has canceled. There is nothing left to do but leave. */
export class LostLease extends Error {}
