import type { Connections } from "../connections/connections.ts";
import type { Tokens } from "../connections/tokens.ts";
import type { Definition } from "../definition/definition.ts";
import type { Scope } from "../expressions/scope.ts";
import type { AwsIdentity } from "../ports/aws-identity.ts";
import type { Clock } from "../ports/clock.ts";
import type { FileStores, FileVersion } from "../ports/file-store.ts";
import type { Http, HttpHeaders } from "../ports/http.ts";
import type { Mail } from "../ports/mail.ts";
import type { SourceFile } from "../values/file.ts";
import type { Json } from "../values/json.ts";
import type { ListRow, StoredList } from "../values/list.ts";
import type { Masker } from "../values/masker.ts";

/** What a trigger or an action needs to reach the outside. */
export interface CallContext {
  definition: Definition;
  scope: Scope;
  /** Learns each credential that a call uses, so that an echo of it is never shown. */
  masker: Masker;
  http: Http;
  files: FileStores;
  mail: Mail;
  tokens: Tokens;
  connections: Connections;
  awsIdentity: AwsIdentity;
  clock: Clock;
  /** Waits until so many bytes may be held and parsed without harm to other work. */
  makeRoom(bytes: number): Promise<void>;
  /** Until the invocation is killed. Infinite on one machine. */
  timeLeftMs(): number;
}

/** As much as one exchange needs, which also a login outside any automation has. */
export type Calling = Omit<CallContext, "definition" | "connections" | "tokens">;

/** What one attempt has sent and been answered, as it was. It is masked on its way to the run log. */
export interface AttemptLog {
  request?: { method: string; url: string; headers: Record<string, string>; body: string | undefined };
  answer?: { status: number; headers: HttpHeaders; body: Json };
  /** The templates that yielded nothing. */
  omitted: Set<string>;
}

/** Which version of a file is being copied where, to be removed afterwards. Both places are URLs. */
export interface Departures {
  note(from: string, to: string, file: FileVersion): Promise<void>;
  find(from: string, to: string): Promise<Omit<FileVersion, "path"> | undefined>;
}

export interface ActionContext extends CallContext {
  /** The same for every repeat of this operation. */
  idempotencyKey: string;
  repeatable: boolean;
  retryNumber: number;
  /** A worker has died in this run, and may have left an attempt without a trace. */
  followsCrash: boolean;
  /** It is a lookup, in a retry that keeps no half of an earlier answer. */
  asksAfresh: boolean;
  log: AttemptLog;
  /** The item's file, where an earlier `move` left it. Null if the item is no file. */
  file: SourceFile | null;
  /** What the chain has done with the file, by which a redo finds its work done. `vanished` is not its doing. */
  fate?: "moved" | "deleted" | "vanished";
  /** The steps whose copies an earlier run made, if a person has said that those may be gone. */
  waivedCopies?: string[];
  departures: Departures;
  /** What the operation last saved of itself, also in an earlier run of the chain. */
  state: string | undefined;
  /** The origins that answered an earlier step for this item: several for an `each`, and none if 0.1.0 ran it. */
  originsOf(step: string): string[];
  /** The version of the file that an earlier step wrote for this item, if that is known. */
  writtenBy(step: string): string | undefined;
  /** What has been posted to this step's callback. Null if nothing has, and from `deadline` on nothing can be. */
  listen(deadline: number): Promise<Json | null>;
  /** Stores rows as a list, behind those of `start`. It lasts as long as the chain. */
  appendRows(batches: AsyncIterable<ListRow[]> | ListRow[][], start?: StoredList): Promise<StoredList>;
  /** Set if the list that the action goes through is a stored one, which `scope` does not hold. */
  storedRows: (() => AsyncIterable<Json>) | undefined;
  /** Saves a short `state` durably, ahead of something that cannot be undone. */
  checkpoint(state: string): Promise<void>;
}

/** What an operation waits for when that is its very job: a time, a callback, or the next round of a `repeat`. */
export type Awaits = "time" | "callback" | "round";

export type ActionResult =
  /** `file` tells where the item's file is now: elsewhere, or nowhere. `origin` is who answered a request, and `wrote` the version of a file written. A `list` stands for `output`. */
  | { status: "success"; output: Json; file?: SourceFile | null; origin?: string; wrote?: string; list?: StoredList }
  /** `done`: the work was already done. `differs`: other content is in the way, which blocks `delete` and `move`. */
  | { status: "skipped"; output: Json; reason: "done" | "differs" }
  /** One of its calls is done, and the next follows at once, from `state`. */
  | { status: "continued"; state: string }
  /** It goes on at `until`, or with the next invocation, from `state` or its last checkpoint. That costs no attempt. */
  | { status: "suspended"; until?: number; state?: string; awaits?: Awaits };

/** One attempt at one operation. It fails by throwing a `Failure`. */
export type Action<Config> = (config: Config, context: ActionContext) => Promise<ActionResult>;
