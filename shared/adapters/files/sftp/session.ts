import type { Client, SFTPWrapper } from "ssh2";
import { MINUTE } from "../../../values/duration.ts";
import { Failure } from "../../../values/failure.ts";

/** Short of the time after which firewalls forget a quiet connection. */
const IDLE_MS = MINUTE;

export type Done<T> = (error: Error | null | undefined, result?: T) => void;

/** One logged-in connection. SFTP numbers its requests, so any number of operations can share it. */
export class Session {
  private sftp!: SFTPWrapper;
  private readonly waiting = new Set<(failure: Failure) => void>();
  private ended: Failure | undefined;
  private timer: NodeJS.Timeout | undefined;
  private heardAt = Date.now();

  private constructor(
    private readonly client: Client,
    private readonly origin: string,
    private readonly stallMs: number,
  ) {}

  static async start(client: Client, origin: string, stallMs: number): Promise<Session> {
    const session = new Session(client, origin, stallMs);
    const end = (): void => session.close();
    client.on("error", end).on("close", end);
    try {
      session.sftp = await session.call<SFTPWrapper>((_, done) => client.sftp(done));
    } catch (error) {
      end();
      throw error instanceof Failure ? error : new Failure("rejected", `${origin} does not offer SFTP to this user`);
    }
    session.sftp.on("error", end).on("close", end);
    return session;
  }

  /** Lambda freezes timers between invocations, so the idle time is checked here too. */
  get isUsable(): boolean {
    if (this.waiting.size === 0 && Date.now() - this.heardAt > IDLE_MS) this.close();
    return !this.ended;
  }

  /** Rejects with a `Failure` if the connection fails, and otherwise with the server's own error. */
  call<T = void>(request: (sftp: SFTPWrapper, done: Done<T>) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.ended) return reject(this.ended);
      const done: Done<T> = (error, result) => {
        if (!this.waiting.delete(reject)) return;
        this.restartTimer();
        if (error) reject(error);
        else resolve(result as T);
      };
      if (this.waiting.add(reject).size === 1) this.restartTimer();
      try {
        request(this.sftp, done);
      } catch (error) {
        done(error as Error);
      }
    });
  }

  close(failure = new Failure("connection", `The connection to ${this.origin} was lost`)): void {
    if (this.ended) return;
    this.ended = failure;
    clearTimeout(this.timer);
    for (const reject of this.waiting) reject(failure);
    this.waiting.clear();
    this.client.end().destroy();
  }

  private restartTimer(): void {
    this.heardAt = Date.now();
    clearTimeout(this.timer);
    this.timer =
      this.waiting.size > 0
        ? setTimeout(() => this.close(new Failure("timeout", `${this.origin} stopped answering`)), this.stallMs)
        : setTimeout(() => this.close(), IDLE_MS);
  }
}
