import type { JSX } from "preact";
import type { Look } from "../words/statuses.ts";
import { Icon } from "./icon.tsx";

export function Badge({ look }: { look: Look }): JSX.Element {
  return (
    <span class={`badge ${look.tone}`}>
      <Icon name={look.icon} />
      {look.text}
    </span>
  );
}
