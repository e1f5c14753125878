import { watcherIds } from "../../shared/engine/automations/watchers.ts";
import { reportFault } from "../../shared/engine/faults.ts";
import type { Host } from "../../shared/engine/host.ts";
import { WatchedFolder } from "./watched-folder.ts";

/** Does on one machine what S3's events do on AWS. */
export class Watcher {
  /** Counts the runs that it has started, so that a manual clock can tell whether more work has come up. */
  started = 0;
  private readonly folders = new Map<string, WatchedFolder>();
  private resumed: Promise<void> = Promise.resolve();
  private isClosed = false;

  constructor(private readonly host: Host) {}

  /** Catches up on what arrived while the server was down. */
  start(): void {
    this.resumed = watcherIds(this.host).then(
      (ids) => {
        for (const id of ids) this.refresh(id);
      },
      (error: unknown) => reportFault(this.host.telemetry, error),
    );
  }

  /** For an automation that was just applied. Once this resolves, a file that arrives is an event. */
  async refresh(id: string): Promise<void> {
    if (this.isClosed) return;
    const folder: WatchedFolder =
      this.folders.get(id) ??
      new WatchedFolder(this.host, id, (started) => {
        this.started += started ?? 0;
        if (started !== null || folder.hasLookWaiting) return;
        folder.close();
        this.folders.delete(id);
      });
    this.folders.set(id, folder);
    await folder.look();
  }

  async lookAtAll(): Promise<void> {
    await this.resumed;
    await Promise.all([...this.folders.values()].map((folder) => folder.look()));
  }

  close(): void {
    this.isClosed = true;
    for (const folder of this.folders.values()) folder.close();
  }
}
