import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { isJsonObject, stringifyJson } from "../../shared/values/json.ts";
import type { Operation, Run } from "../api/resources.ts";
import { Badge } from "../ui/badge.tsx";
import { CauseLine } from "../ui/cause-line.tsx";
import { Icon } from "../ui/icon.tsx";
import { JsonView } from "../ui/json-view.tsx";
import { Time } from "../ui/time.tsx";
import { plural } from "../words/counts.ts";
import { operationLook } from "../words/statuses.ts";

const PREVIEW_LENGTH = 200;

export function operationKey({ step, file, element }: Operation): string {
  return JSON.stringify([step, file, element]);
}

interface Props {
  run: Run;
  operation: Operation;
  withStep?: boolean;
  openAtFirst?: boolean;
}

/** One row of the run log. Its output is laid out only once the row is opened. */
export function OperationRow({ run, operation, withStep, openAtFirst = false }: Props): JSX.Element {
  const { step, file, element, status, attempts, nextAttemptAt, error, output } = operation;
  const [open, setOpen] = useState(openAtFirst);
  const hasOutput = output !== null && output !== undefined;
  return (
    <details class="operation" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-row>
        <Icon name="chevron" />
        <Badge look={operationLook(run, status)} />
        {withStep && <strong>{step}</strong>}
        {element !== null && <span class="tag">#{element}</span>}
        {file !== null && <bdi class="file">{file}</bdi>}
        <span class="preview">{!open && <Preview operation={operation} />}</span>
        <span class="attempts">
          {attempts > 0 && plural(attempts, "attempt")}
          {nextAttemptAt && (
            <>
              {attempts > 0 && ", next "}
              <Time at={nextAttemptAt} future />
            </>
          )}
        </span>
      </summary>
      {open && error && (
        <p class="error bad">
          <CauseLine cause={error} />
        </p>
      )}
      {open && hasOutput && <JsonView value={output} what="output" />}
      {open && !error && !hasOutput && <p class="muted">No output.</p>}
    </details>
  );
}

function Preview({ operation: { status, file, error, output } }: { operation: Operation }): JSX.Element | null {
  if (error) return <bdi>{error.message}</bdi>;
  if (status === "blocked") return <span>Something it needs failed</span>;
  if (file !== null || output === null) return null;
  // Of an HTTP answer, the headers would fill the line and say the least.
  const isAnswer = isJsonObject(output) && typeof output.status === "number" && "headers" in output;
  const text = isAnswer ? `${output.status} ${stringifyJson(output.body)}` : stringifyJson(output);
  return <code>{text.slice(0, PREVIEW_LENGTH)}</code>;
}
