import { useState } from "preact/hooks";
import { refreshAll } from "./poll.ts";

export interface Action {
  busy: boolean;
  error: Error | undefined;
  /** Does nothing while an earlier call is under way, so a double click acts once. */
  perform(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();

  async function perform(work: () => Promise<unknown>): Promise<void> {
    if (busy) return;
    setBusy(true);
    setError(undefined);
    try {
      await work();
    } catch (thrown) {
      setError(thrown as Error);
    }
    setBusy(false);
    refreshAll();
  }

  return { busy, error, perform };
}
