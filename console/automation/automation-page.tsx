import type { JSX } from "preact";
import { api } from "../api/client.ts";
import { type Automation, outlineOf, type Run } from "../api/resources.ts";
import { DefinitionTab } from "../editor/definition-tab.tsx";
import { recentRuns } from "../live/recent-runs.ts";
import { useNow } from "../live/server-time.ts";
import { useLive } from "../live/use-live.ts";
import { links, type RunFilter, type Tab } from "../navigation/routes.ts";
import { DialogButton } from "../ui/dialog-button.tsx";
import { LinkTabs } from "../ui/link-tabs.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { PageHeader } from "../ui/page-header.tsx";
import { VerdictCard } from "../ui/verdict-card.tsx";
import { automationLook, automationVerdict } from "../words/automation-verdict.ts";
import { AutomationFacts } from "./automation-facts.tsx";
import { HistoryList } from "./history-list.tsx";
import { PenaltyCard } from "./penalty-card.tsx";
import { RetryFailedDialog } from "./retry-failed-dialog.tsx";
import { RunList } from "./run-list.tsx";
import { RunNowDialog } from "./run-now-dialog.tsx";
import { StateButton } from "./state-button.tsx";

export function AutomationPage({ id, tab, filter }: { id: string; tab: Tab; filter: RunFilter }): JSX.Element {
  const live = useLive(() => Promise.all([api.automation(id), recentRuns(id)]), [id]);
  const tabs = [
    { text: "Runs", href: links.automation(id), current: tab === "runs", shortcut: "1" },
    { text: "History", href: links.history(id), current: tab === "history", shortcut: "2" },
    { text: "Definition", href: links.definition(id), current: tab === "definition", shortcut: "3" },
  ];
  return (
    <Loaded live={live}>
      {([automation, recent]) => (
        <>
          <Header automation={automation} recent={recent} />
          <LinkTabs label="Views" kind="tabs" tabs={tabs} />
          {tab === "definition" ? (
            <DefinitionTab automation={automation} />
          ) : (
            <Health automation={automation} recent={recent} />
          )}
          {tab === "runs" && <RunList automation={automation} filter={filter} />}
          {tab === "history" && <HistoryList id={id} />}
        </>
      )}
    </Loaded>
  );
}

interface Props {
  automation: Automation;
  recent: Run[];
}

function Header({ automation, recent }: Props): JSX.Element {
  const { id, state } = automation;
  return (
    <PageHeader
      title={id}
      trail={[{ text: "Automations", href: links.overview }]}
      look={automationLook(automation, recent)}
      summary={outlineOf(automation).description}
    >
      <DialogButton icon="retry" shortcut="r" dialog={(close) => <RetryFailedDialog id={id} onClose={close} />}>
        Retry failed
      </DialogButton>
      <DialogButton
        icon="bolt"
        shortcut="n"
        dialog={(close) => <RunNowDialog automation={automation} onClose={close} />}
      >
        Run now
      </DialogButton>
      <StateButton id={id} active={state === "active"} primary={state !== "active"} />
    </PageHeader>
  );
}

function Health({ automation, recent }: Props): JSX.Element {
  const verdict = automationVerdict(automation, recent, useNow());
  return (
    <>
      {verdict && <VerdictCard verdict={verdict} />}
      <div class="columns even-height">
        <PenaltyCard automation={automation} />
        <AutomationFacts automation={automation} />
      </div>
    </>
  );
}
