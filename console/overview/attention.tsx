import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Automation } from "../api/resources.ts";
import { StateButton } from "../automation/state-button.tsx";
import { useNow } from "../live/server-time.ts";
import { links } from "../navigation/routes.ts";
import { Button } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";
import { VerdictCard } from "../ui/verdict-card.tsx";
import { automationVerdict } from "../words/automation-verdict.ts";
import { grouped } from "../words/counts.ts";
import type { Tone } from "../words/statuses.ts";
import type { RecentRuns } from "./use-recent-runs.ts";

const WORST_FIRST: Tone[] = ["bad", "warn", "held"];
const AT_FIRST = 4;

export function Attention({
  automations,
  recent,
}: {
  automations: Automation[];
  recent: RecentRuns | undefined;
}): JSX.Element | null {
  const now = useNow();
  const [limit, setLimit] = useState(AT_FIRST);
  const troubled = automations
    .flatMap((automation) => {
      const verdict = automationVerdict(automation, recent?.get(automation.id) ?? [], now);
      return verdict ? [{ automation, verdict }] : [];
    })
    .sort((a, b) => WORST_FIRST.indexOf(a.verdict.look.tone) - WORST_FIRST.indexOf(b.verdict.look.tone));

  if (troubled.length === 0) return recent ? <AllWell everyRunSeen={recent.size === automations.length} /> : null;
  return (
    <section class="stack tight" aria-label="Needs attention">
      {troubled.slice(0, limit).map(({ automation: { id, state }, verdict }) => (
        <VerdictCard key={id} verdict={verdict} subject={<a href={links.automation(id)}>{id}</a>}>
          {state !== "active" && <StateButton id={id} active={false} />}
        </VerdictCard>
      ))}
      {troubled.length > limit && (
        <Button kind="plain" onClick={() => setLimit(limit * 5)}>
          Show more ({grouped(troubled.length - limit)})
        </Button>
      )}
    </section>
  );
}

function AllWell({ everyRunSeen }: { everyRunSeen: boolean }): JSX.Element {
  return (
    <p class="notice good">
      <Icon name="check" />
      Nothing needs attention. Every automation is active at 0 points, and{" "}
      {everyRunSeen ? "none" : "none of those below"} has a recent failure outstanding.
    </p>
  );
}
