import type { JSX } from "preact";
import { api } from "../api/client.ts";
import { ActionButton } from "../ui/action-button.tsx";

export function StateButton({ id, active, primary }: { id: string; active: boolean; primary?: boolean }): JSX.Element {
  const pause = () => api.pause(id).then(() => `Paused ${id}. New events are held.`);
  const resume = () => api.resume(id).then(() => `Resumed ${id} at 0 points.`);
  return (
    <ActionButton
      icon={active ? "pause" : "play"}
      kind={primary ? "primary" : undefined}
      action={active ? pause : resume}
    >
      {active ? "Pause" : "Resume"}
    </ActionButton>
  );
}
