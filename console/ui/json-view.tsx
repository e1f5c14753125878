import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { stringifyJson } from "../../shared/values/json.ts";
import { grouped } from "../words/counts.ts";
import { Button } from "./button.tsx";
import { CopyButton } from "./copy-button.tsx";
import { Tokens } from "./tokens.tsx";

const JSON_TOKENS = /(?<key>"(?:[^"\\]|\\.)*"(?=:))|(?<string>"(?:[^"\\]|\\.?)*(?:"|$))|(?<literal>[\w.+-]+)/g;

/** Colouring makes an element per token, and a payload may be megabytes long. */
const COLOURED_LENGTH = 20_000;

export function JsonView({ value, what }: { value: unknown; what: string }): JSX.Element {
  const [whole, setWhole] = useState(false);
  const text = useMemo(() => stringifyJson(value ?? null, 2), [value]);
  return (
    <div class="json">
      <CopyButton text={text} what={what} />
      <pre>
        <Tokens text={text.slice(0, COLOURED_LENGTH)} pattern={JSON_TOKENS} />
        {whole && text.slice(COLOURED_LENGTH)}
      </pre>
      {!whole && text.length > COLOURED_LENGTH && (
        <Button onClick={() => setWhole(true)}>Show all {grouped(text.length)} characters</Button>
      )}
    </div>
  );
}
