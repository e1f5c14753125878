import type { JSX } from "preact";
import { useNow } from "../live/server-time.ts";
import { absolute, relative, upcoming } from "../words/time.ts";

export function Time({ at, future }: { at: string; future?: boolean }): JSX.Element {
  return (
    <time dateTime={at} title={absolute(at)}>
      {(future ? upcoming : relative)(at, useNow())}
    </time>
  );
}
