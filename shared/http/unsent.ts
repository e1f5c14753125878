import { Failure } from "../values/failure.ts";

/** For work that comes before the request itself, so that even an unrepeatable step may try again if it fails. */
export function markUnsent(error: unknown): never {
  throw error instanceof Failure ? new Failure(error.kind, error.message, { ...error.details, unsent: true }) : error;
}
