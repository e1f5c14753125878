import type { JSX } from "preact";
import { Icon } from "./icon.tsx";

export function Problem({ error }: { error: Error | undefined }): JSX.Element | null {
  if (!error) return null;
  return (
    <p class="notice bad" role="alert">
      <Icon name="alert" />
      {error.message}
    </p>
  );
}
