import type { JSX, RefObject } from "preact";
import { Tokens } from "../ui/tokens.tsx";
import type { LineIssue } from "./definition-text.ts";

const YAML_TOKENS = /(?<comment>(?<!\S)#.*)|(?<literal>\{\{.*?\}\})|(?<key>(?<=^|[\s{,])[\w-]+(?=:(?:\s|$)))/g;

interface Props {
  text: string;
  issues: LineIssue[];
  area: RefObject<HTMLTextAreaElement | null>;
  onEdit: (text: string) => void;
  onApply: () => void;
}

/** A plain text area with clear ink, over a coloured copy of its lines. Undo, selection and input methods stay the browser's. */
export function CodeArea({ text, issues, area, onEdit, onApply }: Props): JSX.Element {
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "s" && (event.ctrlKey || event.metaKey)) onApply();
    else if (event.key === "Enter" && !event.isComposing) breakLine(event.target as HTMLTextAreaElement);
    else return;
    event.preventDefault();
  }

  return (
    <div class="code-area">
      <div>
        <div class="lines" aria-hidden="true">
          {text.split("\n").map((line, index) => {
            const issue = issues.find((each) => each.line === index + 1);
            return (
              <div key={index} class={issue ? "bad" : ""} data-line={index + 1}>
                <code>
                  <Tokens text={line} pattern={YAML_TOKENS} />
                </code>
                {issue && <em>{issue.message}</em>}
              </div>
            );
          })}
        </div>
        <textarea
          ref={area}
          aria-label="Definition, as YAML"
          aria-invalid={issues.length > 0}
          value={text}
          wrap="off"
          spellcheck={false}
          autocapitalize="off"
          onInput={(event) => onEdit(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </div>
    </div>
  );
}

/** Keeps the indentation. `execCommand` is the only way to insert text that Undo knows about. */
function breakLine({ value, selectionStart }: HTMLTextAreaElement): void {
  const line = value.slice(0, selectionStart).split("\n").at(-1) ?? "";
  document.execCommand("insertText", false, `\n${" ".repeat(/^ *(- )?/.exec(line)?.[0].length ?? 0)}`);
}

export function goToLine(area: HTMLTextAreaElement, line: number): void {
  const end = area.value.split("\n").slice(0, line).join("\n").length;
  area.setSelectionRange(end, end);
  area.focus({ preventScroll: true });
  area.parentElement?.querySelector(`[data-line="${line}"]`)?.scrollIntoView({ block: "center" });
}
