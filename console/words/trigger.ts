import type { Outline } from "../api/resources.ts";
import type { IconName } from "../ui/icon.tsx";

const TRIGGERS: Record<string, { name: string; icon: IconName }> = {
  webhook: { name: "Webhook", icon: "bolt" },
  poll: { name: "Poll", icon: "cycle" },
  schedule: { name: "Schedule", icon: "calendar" },
  files: { name: "Files", icon: "folder" },
  "file-event": { name: "File event", icon: "folder" },
  manual: { name: "Manual", icon: "play" },
};

export function describeTrigger({ type, every, cron, timezone = "UTC" }: Outline["trigger"]): {
  text: string;
  icon: IconName;
} {
  const { name, icon } = TRIGGERS[type] ?? { name: type, icon: "bolt" };
  if (every) return { text: `${name} every ${every}`, icon };
  return { text: cron ? `${name} at ${cron} (${timezone})` : name, icon };
}
