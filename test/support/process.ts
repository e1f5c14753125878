import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { Client } from "./client.ts";

const PROGRAM = path.join(import.meta.dirname, "../../dist/cli/mulligan.js");

/** `mulligan serve` in a process of its own, on the real clock. Call `buildCli` first. */
export class ServerProcess extends Client {
  child: ChildProcess;
  /** The end of what it printed. */
  output = "";
  onLine: (line: string) => void = () => {};

  constructor(readonly data: string) {
    super("", "a-token-for-the-tests-0123456789");
  }

  /** Rejects with the output if the process ends before it listens. */
  start(nodeOptions: string[] = []) {
    const env = { ...process.env, MULLIGAN_TOKEN: this.token };
    const command = [...nodeOptions, PROGRAM, "serve", "--port", "0", "--data", this.data];
    this.child = spawn(process.execPath, command, { env, stdio: ["ignore", "pipe", "pipe"] });
    return new Promise<void>((resolve, reject) => {
      for (const input of [this.child.stdout, this.child.stderr]) {
        createInterface({ input }).on("line", (line) => {
          this.output = `${this.output.slice(-4000)}${line}\n`;
          this.onLine(line);
          const [, url] = /listening on (\S+)/.exec(line) ?? [];
          if (!url) return;
          this.url = url;
          resolve();
        });
      }
      this.child.on("close", (code) => reject(new Error(`Exit ${code}: ${this.output}`)));
    });
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals = "SIGKILL") {
    if (this.child?.kill(signal)) await once(this.child, "exit");
    return this.child?.exitCode;
  }

  /** The most memory that it has held, as Linux reports it. */
  peakMb() {
    return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, "utf8"))[1]) / 1024;
  }

  /** A webhook's URL at the port that the process has now. */
  relocate(webhookUrl: string) {
    return this.url + new URL(webhookUrl).pathname;
  }
}
