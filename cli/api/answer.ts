import { orFailure } from "../../shared/values/failure.ts";
import { parseOwnJson } from "../../shared/values/json.ts";
import { type Issue, Refusal } from "../../shared/values/refusal.ts";
import { Problem } from "../problem.ts";
import { Unreachable } from "./send.ts";
import type { Target } from "./target.ts";

/** Mulligan's own errors, or API Gateway's bare `message`. */
interface ErrorBody {
  error?: { message?: string; issues?: Issue[] };
  message?: string;
}

/** The body of a good answer. Any other is thrown, with what to do about it. */
export async function readAnswer(
  { status, text }: { status: number; text: string },
  target: Target,
  notFoundAdvice?: (message: string) => string,
): Promise<unknown> {
  if (status === 204) return null;
  const body = await orFailure(async () => parseOwnJson(text));
  if (status < 300 && !(body instanceof Error)) return body;

  const { error, message: gatewayMessage } = (body instanceof Error ? {} : (body ?? {})) as ErrorBody;
  const message = error?.message ?? `${target.url} answered ${status}${gatewayMessage ? `: ${gatewayMessage}` : "."}`;
  if (status === 401 || status === 403) throw new Problem(message, target.accessAdvice);
  if (status === 429 || status >= 500)
    throw new Unreachable(message, "Try again. If it goes on, look at the server's log.");
  if (!error?.message)
    throw new Problem(message, "That is not Mulligan's answer. Check the address, which has no /api at its end.");
  if (status === 400) throw new Refusal("invalid", message, error.issues);
  throw new Problem(message, status === 404 ? notFoundAdvice?.(message) : undefined);
}
