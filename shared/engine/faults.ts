import type { EventFields } from "../ports/telemetry.ts";
import type { Core } from "./host.ts";

/** For a fault that the caller can go on from, because the sweeper or a later wake-up repairs what it left undone. */
export function reportFault(core: Core, error: unknown, fields: EventFields = {}): void {
  core.telemetry.emit("engine.fault", { ...fields, message: error instanceof Error ? error.message : String(error) });
}

/** Another worker has taken over, or a person has canceled. There is nothing left to do but leave. */
export class LostLease extends Error {}
