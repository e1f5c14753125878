import type { Definition } from "../shared/definition/definition.ts";
import { type Issue, Refusal } from "../shared/values/refusal.ts";

/** Finds what one host cannot serve in a definition that is valid elsewhere. */
export type HostCheck = (definition: Definition) => Issue[];

/** `subject` is how the refusal names the definition. */
export function requireServable(
  check: HostCheck | undefined,
  definition: Definition,
  subject = "The definition",
): void {
  const issues = check?.(definition) ?? [];
  if (issues.length > 0) throw new Refusal("invalid", `${subject} names a place that cannot be used here.`, issues);
}
