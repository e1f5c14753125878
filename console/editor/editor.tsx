import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { useAction } from "../live/use-action.ts";
import { Button } from "../ui/button.tsx";
import { Problem } from "../ui/problem.tsx";
import { CodeArea, goToLine } from "./code-area.tsx";
import { checkDefinition, definitionOf, type LineIssue } from "./definition-text.ts";
import { IssueList } from "./issue-list.tsx";
import { useIssues } from "./use-issues.ts";

interface Props {
  title: string;
  text: string;
  onEdit: (text: string) => void;
  onDiscard?: () => void;
  applyName: string;
  /** Gets a definition that the server found valid. Absent while there is nothing to apply. */
  apply?: (definition: { id: string }) => Promise<void>;
  /** Stands beside the text, below its problems. */
  children?: ComponentChildren;
}

export function Editor({ title, text, onEdit, onDiscard, applyName, apply, children }: Props): JSX.Element {
  const area = useRef<HTMLTextAreaElement>(null);
  const issues = useIssues(text);
  const { busy, error, perform } = useAction();
  const show = ({ line }: LineIssue) => area.current && goToLine(area.current, line);

  async function submit(): Promise<void> {
    if (!apply) return;
    const [issue] = await checkDefinition(text);
    if (issue) show(issue);
    else await apply(definitionOf(text) as { id: string });
  }

  return (
    <div class="columns">
      <section class="card">
        <header class="card-header">
          <h2>{title}</h2>
          <div class="actions">
            {onDiscard && <Button onClick={onDiscard}>Discard the edit</Button>}
            <Button kind="primary" unavailable={busy || !apply} onClick={() => perform(submit)}>
              {applyName}
            </Button>
          </div>
        </header>
        <Problem error={error} />
        <CodeArea text={text} issues={issues ?? []} area={area} onEdit={onEdit} onApply={() => perform(submit)} />
      </section>
      <div class="stack">
        <IssueList issues={issues} onPick={show} />
        {children}
      </div>
    </div>
  );
}
