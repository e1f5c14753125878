import type { ActionContext, CallContext } from "../../../calls/context.ts";
import { isCallback } from "../../../definition/action.ts";
import { type AnalysedStep, below, narrowed, type ScopePath } from "../../../definition/analysis.ts";
import type { Scope } from "../../../expressions/scope.ts";
import {
  FINALE,
  MARKS,
  type Operation,
  type Payload,
  type PlanItem,
  readJsonText,
  segmentsOf,
  soleOperation,
} from "../../../rules/page.ts";
import { Failure } from "../../../values/failure.ts";
import { type Json, type JsonObject, stringifyJson } from "../../../values/json.ts";
import type { StoredList } from "../../../values/list.ts";
import { Reservation, takeBreath } from "../../admission/memory.ts";
import { callContext } from "../../calls.ts";
import { itemScope, learnItem } from "../../scopes.ts";
import { callbackId, openCallback } from "../callbacks.ts";
import { valuesOf } from "../lists.ts";
import { readItem, readOperations, readPayload } from "../pages.ts";
import type { Session } from "./session.ts";
import type { Throttle } from "./throttle.ts";

/** What an expression may read of the outputs of an `each`, or of a stored list, as JSON text. */
const MAX_LOOP_OUTPUT = 32 * 2 ** 20;

/** What the steps of one item share. Everything is read from the page, so it is the same after a crash. */
export class ItemContext {
  readonly item: PlanItem;
  readonly calls: CallContext;
  /** Only what is small enough to lie in the page, and only of steps that have ended. */
  private readonly known = new Map<string, Json | undefined>();
  private ownScope: Scope | undefined;

  constructor(
    readonly session: Session,
    readonly index: number,
  ) {
    const { run, page, parts } = session;
    // `finally` sees the item of a run that has but one.
    const hasOneItem = run.source.type === "item" || run.source.type === "file-event";
    this.item = (index === FINALE ? hasOneItem && page.items[0] : page.items[index]) || {};
    this.calls = callContext(parts.host, run.incarnation, parts.version, { secrets: parts.secrets }, parts.budget);
  }

  /** A deleted file is looked for where it was selected, so that the error names that place. */
  get whereabouts(): Pick<ActionContext, "file" | "fate"> {
    const { file = null } = this.index === FINALE ? {} : this.item;
    const left = this.session.page.files[this.index];
    if (left !== undefined) return left ? { file: left, fate: "moved" } : { file, fate: "deleted" };
    return { file, fate: file && this.item.vanished ? "vanished" : undefined };
  }

  writtenBy(step: string): string | undefined {
    return soleOperation(this.session.page, this.indexOf(step), step)?.wrote;
  }

  originsOf(step: string): string[] {
    const { page } = this.session;
    const sole = soleOperation(page, this.indexOf(step), step);
    if (sole) return sole.origin === undefined ? [] : [sole.origin];
    return [...new Set(segmentsOf(page, this.indexOf(step), step).flatMap(({ origins = [] }) => origins))];
  }

  /** The rows that a step has read, if it is one that does and has succeeded. */
  storedList(step: string | undefined): StoredList | undefined {
    return step === undefined ? undefined : soleOperation(this.session.page, this.indexOf(step), step)?.list;
  }

  /**
   * A step's scope. What is small is always in it, and teaches the masker its credentials. What is large, or a loop,
   * is loaded only if `paths` read it, and only once there is room for it.
   */
  async scopeFor(step: AnalysedStep, paths: ScopePath[], room: Reservation): Promise<Scope> {
    const { page } = this.session;
    const readsItem = below(paths, "item").length > 0;
    const inputs = step.ancestors.map((id) => {
      const sole = soleOperation(page, this.indexOf(id), id);
      const own = below(paths, "steps", id);
      const length = sole
        ? lengthOf(sole) + (readsItems(own) ? Math.min(sole.list?.length ?? 0, MAX_LOOP_OUTPUT) : 0)
        : segmentsOf(page, this.indexOf(id), id).reduce((sum, { outputLength = 0 }) => sum + outputLength, 0);
      return { id, sole, length, paths: own };
    });
    const read = inputs.filter((input) => input.paths.length > 0);
    await room.take(read.reduce((sum, { length }) => sum + length, readsItem ? lengthOf(this.item) : 0));

    const outputs: [string, Json][] = [];
    for (const { id, sole, length, paths } of inputs) {
      let output: Json | undefined;
      if (sole?.list) output = await this.listOutput(id, sole.list, paths);
      else if (sole && isSmall(sole)) output = await this.smallOutput(id, sole);
      else if (paths.length > 0) output = await (sole ? this.resultOf(sole) : this.loopOutput(id, paths, length));
      if (output !== undefined) outputs.push([id, output]);
    }
    const scope: Scope = {
      ...this.calls.scope,
      ...(await this.itemScope(readsItem)),
      steps: Object.fromEntries(outputs),
    };
    if (this.index === FINALE) scope.run = await this.summary(scope, below(paths, "run"));
    else if (below(paths, "callbacks").length > 0) scope.callbacks = await this.callbackUrls(paths);
    return scope;
  }

  /** The secret that it is made from is saved first, or a crash would leave a URL that leads nowhere. */
  async callbackId(step: string): Promise<string> {
    const { run, parts } = this.session;
    if (!run.lineage?.callbackSecret) {
      run.lineage = { origin: run.order, ...run.lineage, callbackSecret: parts.host.ids.random(26) };
      this.session.edit({});
    }
    await this.session.commit();
    return callbackId(run, step, this.item.file);
  }

  private async callbackUrls(paths: ScopePath[]): Promise<JsonObject> {
    const { run, parts, storage } = this.session;
    const urls: [string, string][] = [];
    for (const { id, action } of parts.steps) {
      if (!isCallback(action) || below(paths, "callbacks", id).length === 0) continue;
      const callback = await this.callbackId(id);
      await openCallback(storage, run, callback);
      urls.push([id, `${parts.host.settings.publicUrl}/callbacks/${callback}`]);
    }
    return Object.fromEntries(urls);
  }

  /** `item` and `steps` are in it only where they are asked for by name, so that `run` as a whole is a summary. */
  private async summary(scope: Scope, paths: ScopePath[]): Promise<Json> {
    const named = paths.flatMap(([name]) => (name === "item" || name === "steps" ? [[name, scope[name] ?? null]] : []));
    return {
      ...((await this.parse(this.session.run.plan.finale?.summary ?? "{}")) as JsonObject),
      ...Object.fromEntries(named),
    };
  }

  /** Where a step's operations are: `finally` reads the other steps of the run's one item. */
  private indexOf(step: string): number {
    const hasItem = this.item.value !== undefined || this.item.file !== undefined;
    return this.index === FINALE && hasItem && this.session.parts.steps.some(({ id }) => id === step) ? 0 : this.index;
  }

  private async itemScope(isRead: boolean): Promise<Scope> {
    const { item, session } = this;
    const { run, parts } = session;
    if (this.ownScope) return this.ownScope;
    const loaded = isRead || isSmall(item) ? await readItem(parts.host, run, item) : { trigger: item.trigger };
    await takeBreath(isRead ? lengthOf(item) : 0);
    const scope = itemScope(loaded, run.time);
    learnItem(this.calls.masker, loaded, scope);
    if (isSmall(item)) this.ownScope = scope;
    return scope;
  }

  private async smallOutput(step: string, operation: Operation): Promise<Json | undefined> {
    if (!this.known.has(step)) this.known.set(step, await this.resultOf(operation));
    return this.known.get(step);
  }

  private async loopOutput(step: string, paths: ScopePath[], wholeLength: number): Promise<Json[]> {
    const { page, run, parts } = this.session;
    const results: Json[] = [];
    let length = 0;
    for (const segment of segmentsOf(page, this.indexOf(step), step)) {
      const operations = await readOperations(parts.host, run, segment);
      for (const [index, mark] of [...segment.marks].entries()) {
        if (mark === MARKS.absent) continue;
        const operation = operations[index];
        const result = operation?.list
          ? await this.listOutput(step, operation.list, paths)
          : operation && (await this.resultOf(operation));
        results.push(narrowed(result ?? null, paths));
        if (wholeLength > MAX_LOOP_OUTPUT) length += stringifyJson(results.at(-1)).length;
        if (length <= MAX_LOOP_OUTPUT) continue;
        const advice = `Read only the fields that are needed, as in steps.${step}.body.id`;
        throw new Failure(
          "invalid",
          `What is read of the answers of ${step} is more than the limit of 32 MiB. ${advice}`,
        );
      }
    }
    return results;
  }

  private async listOutput(step: string, list: StoredList, paths: ScopePath[]): Promise<Json> {
    const { count, length } = list;
    if (!readsItems(paths)) return { count };
    if (length > MAX_LOOP_OUTPUT) {
      throw new Failure(
        "invalid",
        `The ${count} rows of ${step} are more than the limit of 32 MiB for an expression. Give each or write just ` +
          `steps.${step}.items, pick rows with where, and count them with steps.${step}.count`,
      );
    }
    const items: Json[] = [];
    for await (const item of valuesOf(this.session.parts.host, this.session.run, list)) items.push(item);
    this.calls.masker.learn(items);
    return { items, count };
  }

  private async resultOf({ status, error, output, shown }: Operation): Promise<Json | undefined> {
    const result = output === undefined ? undefined : await this.outputOf(output, shown);
    return status === "failure" && error ? { error: { ...(result as JsonObject | undefined), ...error } } : result;
  }

  private async outputOf(output: Payload, shown: Payload | undefined): Promise<Json> {
    const { masker } = this.calls;
    const result = await this.parse(output);
    // The token that an earlier step fetched and was echoed is not known to a later worker.
    if (shown !== undefined) masker.learnHidden(result, await this.parse(shown));
    masker.learn(result);
    return result;
  }

  private async parse(payload: Payload): Promise<Json> {
    const text = await readPayload(this.session.parts.host, this.session.run, payload);
    await takeBreath(text.length);
    return readJsonText(text);
  }
}

/** One step of one item, while a worker is at it. */
export class StepContext {
  readonly session: Session;
  readonly index: number;
  private readonly room: Reservation;
  private loaded: Promise<Scope> | undefined;

  constructor(
    readonly item: ItemContext,
    readonly step: AnalysedStep,
    readonly throttle: Throttle,
  ) {
    this.session = item.session;
    this.index = item.index;
    this.room = new Reservation("inputs", item.session.run.incarnation);
  }

  /** Loaded when an operation is really due. It fails with a `Failure` if it would be too large. */
  scope(): Promise<Scope> {
    const { session, index, step } = this;
    const isExpanded = !soleOperation(session.page, index, step.id);
    this.loaded ??= this.item.scopeFor(
      step,
      [...step.operationReads, ...(isExpanded ? [] : step.listReads)],
      this.room,
    );
    return this.loaded;
  }

  release(): void {
    this.room.release();
    this.loaded = undefined;
  }
}

type Holder = Pick<PlanItem, "value" | "shown"> & Pick<Operation, "output">;

function lengthOf({ value, output, shown }: Holder): number {
  return ((value ?? output)?.length ?? 0) + (shown?.length ?? 0);
}

function readsItems(paths: ScopePath[]): boolean {
  return below(paths, "items").length > 0;
}

function isSmall({ value, output }: Holder): boolean {
  return typeof (value ?? output) !== "object";
}
