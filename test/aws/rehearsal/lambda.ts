import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { awsEnvironment } from "./endpoint.ts";
import type { Resource, Template } from "./template.ts";

/** Lambda turns these off. */
const NODE_OPTIONS = ["--no-experimental-require-module", "--no-experimental-detect-module"];
const MAX_HOPS = 16;
/** The memory at which a function has one whole core. */
const CORE_MB = 1769;

export type Outcome = { result?: ReturnType<typeof JSON.parse>; error?: string; cpuMs?: number };

interface Sandbox {
  name: string;
  process: ChildProcess;
  /** Set while it is busy. */
  finish?: (outcome: Outcome) => void;
}

/** Runs the template's functions from their assets: a process for each invocation under way, kept warm afterwards. */
export class Lambda {
  readonly invocations: string[] = [];
  /** For each invocation that ended: how long its CPU time would last on its function's share of a core. */
  readonly computing: { name: string; ms: number }[] = [];
  /** Every line that a function wrote. */
  readonly log: string[] = [];
  /** The most invocations of one function that were under way at once. */
  readonly peak: Record<string, number> = {};
  /** Where a connection to a port really goes, for a stored definition whose address cannot change. */
  readonly ports: Record<string, number> = {};
  private readonly sandboxes = new Set<Sandbox>();
  private readonly functions: Resource[];

  constructor(
    private readonly template: Template,
    private readonly node: string,
    private readonly endpoint: string,
    private readonly complain: (problem: string) => void,
  ) {
    this.functions = template.all("AWS::Lambda::Function").map((each) => ({
      ...each,
      ...template.attributes(each.id),
      name: /^Mulligan's (\S+)/.exec(each.Description)?.[1],
      role: each.Role.split("/").at(-1),
    }));
  }

  /** By Mulligan's name for it, AWS's name, or its ARN. */
  find(address: string) {
    return this.functions.find(({ name, Ref, Arn }) => [name, Ref, Arn].includes(address));
  }

  /** `trace` is the trace header of whatever caused the invocation. */
  async invoke(address: string, event: unknown, trace = ""): Promise<Outcome> {
    const target = this.find(address);
    const { name, Timeout, RecursiveLoop, MemorySize } = target;
    const hops = [...trace.matchAll(/Hop=([\w-]+)/g)].filter(([, hop]) => hop === name).length;
    if (hops >= MAX_HOPS && RecursiveLoop !== "Allow") {
      this.complain(`Lambda stopped ${name} as a recursive loop`);
      return { error: "RecursiveInvocationException" };
    }
    this.invocations.push(name);
    const sandbox = [...this.sandboxes].find((each) => each.name === name && !each.finish) ?? this.start(target);
    const outcome = new Promise<Outcome>((resolve) => {
      sandbox.finish = resolve;
    });
    this.peak[name] = Math.max(this.peak[name] ?? 0, this.busy(name).length);
    sandbox.process.send({ event, at: Date.now(), timeoutMs: Timeout * 1000, trace: `${trace}Hop=${name};` });
    const ended = await outcome;
    const ms = (ended.cpuMs ?? 0) / Math.min(1, MemorySize / CORE_MB);
    this.computing.push({ name, ms });
    if (ms > Timeout * 1000) this.complain(`${name} would time out, with ${Math.round(ms)} ms on its share of a core`);
    return ended;
  }

  /** Tells the invocations under way what time it is. Until then, theirs stands still. */
  tellTime(name: string) {
    for (const { process } of this.busy(name)) process.send({ at: Date.now() });
  }

  /** Kills the invocations under way, as running out of memory would. */
  crash(name: string) {
    for (const { process } of this.busy(name)) process.kill("SIGKILL");
  }

  close() {
    return Promise.all([...this.sandboxes].map(({ process }) => process.kill("SIGKILL") && once(process, "close")));
  }

  private record(name: string, line: string) {
    const { timestamp, level } = JSON.parse(line);
    if (!timestamp || !level) this.complain(`Lambda would not know the level of this line of ${name}: ${line}`);
    this.log.push(line);
  }

  private busy(name: string) {
    return [...this.sandboxes].filter((each) => each.name === name && each.finish);
  }

  private start({ name, role, Ref, Runtime, Code, Handler, Environment, MemorySize }: Resource) {
    if (Runtime !== "nodejs24.x") throw new Error(`The rehearsal runs Node 24, and ${name} asks for ${Runtime}.`);
    const cwd = this.template.assets().find(({ key }) => key === Code.S3Key).path;
    const process = fork(new URL("runtime.mjs", import.meta.url), [String(Date.now())], {
      cwd,
      execPath: this.node,
      execArgv: [...NODE_OPTIONS, `--max-old-space-size=${MemorySize}`],
      stdio: ["ignore", "pipe", "inherit", "ipc"],
      env: {
        ...Environment.Variables,
        ...awsEnvironment(this.endpoint, role),
        AWS_LAMBDA_FUNCTION_NAME: Ref,
        AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
        LAMBDA_TASK_ROOT: cwd,
        _HANDLER: Handler,
        TZ: "UTC",
        // The SDK would warn of Node 20 in every process.
        NODE_NO_WARNINGS: "1",
        REHEARSAL_PORTS: JSON.stringify(this.ports),
      },
    });
    const sandbox: Sandbox = { name, process };
    const finish = (outcome: Outcome) => {
      sandbox.finish?.(outcome);
      sandbox.finish = undefined;
    };
    createInterface(process.stdout).on("line", (line) => {
      if (line.startsWith('{"outcome":')) finish(JSON.parse(line).outcome);
      else this.record(name, line);
    });
    process.on("close", (code) => {
      this.sandboxes.delete(sandbox);
      if (code !== null) this.complain(`${name} exited with code ${code}`);
      finish({ error: "Runtime.ExitError" });
    });
    this.sandboxes.add(sandbox);
    return sandbox;
  }
}
