import type { JSX } from "preact";
import type { Cause } from "../words/verdict.ts";

export function CauseLine({ cause: { kind, message, step } }: { cause: Cause }): JSX.Element {
  return (
    <span class="cause">
      <code class="tag">{step === undefined ? kind : `${step ?? "trigger"} · ${kind}`}</code> <bdi>{message}</bdi>
    </span>
  );
}
