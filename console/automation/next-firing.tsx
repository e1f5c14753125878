import type { JSX } from "preact";
import { type Automation, outlineOf } from "../api/resources.ts";
import { Time } from "../ui/time.tsx";

const OCCASIONS: Record<string, string> = { webhook: "on a request", "file-event": "on a new file", manual: "by hand" };

export function NextFiring({ automation }: { automation: Automation }): JSX.Element {
  const { state, nextFireAt, nextTrialAt } = automation;
  if (nextTrialAt) {
    return (
      <span>
        trial <Time at={nextTrialAt} future />
      </span>
    );
  }
  if (nextFireAt) return <Time at={nextFireAt} future />;
  return (
    <span class="muted">{state === "active" ? OCCASIONS[outlineOf(automation).trigger.type] : "once resumed"}</span>
  );
}
