import { SqliteBlobs } from "../../shared/adapters/local/blobs.ts";
import { MemoryQueue } from "../../shared/adapters/local/queue.ts";
import { SqliteScheduler } from "../../shared/adapters/local/scheduler.ts";
import { SqliteSecrets } from "../../shared/adapters/local/secrets.ts";
import { SqliteTable } from "../../shared/adapters/local/table.ts";
import { blobsContract } from "../contracts/blobs.ts";
import { queueContract } from "../contracts/queue.ts";
import { schedulerContract } from "../contracts/scheduler.ts";
import { secretsContract } from "../contracts/secrets.ts";
import { tableContract } from "../contracts/table.ts";
import { machinery, openDatabase } from "./rig.ts";

function recorder() {
  const { advance, ...parts } = machinery();
  const delivered = [];
  const deliver = async (message) => void delivered.push(message);
  const pass = (ms: number) => advance(ms).then(() => delivered.splice(0));
  return { ...parts, deliver, pass };
}

tableContract(() => new SqliteTable(openDatabase()));
blobsContract(() => new SqliteBlobs(openDatabase()));
secretsContract(() => new SqliteSecrets(openDatabase()));

queueContract(() => {
  const { timers, dispatcher, deliver, pass } = recorder();
  return { queue: new MemoryQueue(timers, dispatcher, deliver), pass };
});

schedulerContract(() => {
  const { clock, timers, dispatcher, deliver, pass } = recorder();
  return { scheduler: new SqliteScheduler(openDatabase(), timers, dispatcher, deliver), now: () => clock.now(), pass };
});
