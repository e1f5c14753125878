import type { JSX } from "preact";
import { STOP_POINTS } from "../../shared/rules/penalty.ts";
import { api } from "../api/client.ts";
import { type Automation, outlineOf } from "../api/resources.ts";
import { SELDOM, useLive } from "../live/use-live.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Gauge } from "./gauge.tsx";
import { PointsChart } from "./points-chart.tsx";

const CHARTED_CHANGES = 60;

export function PenaltyCard({ automation }: { automation: Automation }): JSX.Element {
  const { id, state, penalty } = automation;
  const history = useLive(() => api.history(id, { limit: CHARTED_CHANGES }), [id, state, penalty.points], SELDOM);
  return (
    <section class="card penalty">
      <header>
        <h2>Penalty points</h2>
        <Gauge points={penalty.points} />
        <p>
          <strong>{penalty.points}</strong> of {STOP_POINTS}
        </p>
      </header>
      <Loaded live={history}>
        {({ items }) => (
          <PointsChart
            id={id}
            entries={items.toReversed()}
            delayed={outlineOf(automation).trigger.every !== undefined}
          />
        )}
      </Loaded>
    </section>
  );
}
