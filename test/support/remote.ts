import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Call {
  method: string;
  path: string;
  query: Record<string, string>;
  headers: http.IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
  /** The parsed body, if its type is JSON. */
  json: ReturnType<typeof JSON.parse>;
  /** What the remote's clock showed on arrival. */
  at: number;
}

/** A bare number is a status. "hang" never answers, and "reset" cuts the connection. */
export type Reply =
  | number
  | "hang"
  | "reset"
  | { status?: number; headers?: http.OutgoingHttpHeaders; json?: unknown; body?: string | Uint8Array };

type Script = (call: Call) => Reply | Promise<Reply>;

/** The other side: a loopback server that records its calls, and answers 200 `{}` unless told otherwise. */
export class Remote {
  private readonly log: Call[] = [];
  private readonly scripts = new Map<string, Script>();
  private readonly server = http.createServer((request, response) => {
    buffer(request).then(
      (bytes) => this.answer(request, bytes, response),
      () => response.destroy(),
    );
  });

  /** Ends with the test. */
  static async start(now = () => 0) {
    const remote = new Remote(now);
    await once(remote.server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => remote.server.close().closeAllConnections());
    return remote;
  }

  private constructor(private readonly now: () => number) {}

  url(path = "") {
    return `http://127.0.0.1:${this.server.address().port}${path}`;
  }

  /** Several replies are given in turn, and the last one from then on. */
  on(path: string, ...replies: (Reply | Script)[]) {
    this.scripts.set(path, (call) => {
      const reply = replies.length > 1 ? replies.shift() : replies[0];
      return typeof reply === "function" ? reply(call) : reply;
    });
  }

  calls(path?: string) {
    return this.log.filter((call) => path === undefined || call.path === path);
  }

  /** Resolves once `path` has had `count` calls. For tests that cannot settle because a call hangs. */
  async received(path: string, count = 1) {
    while (this.calls(path).length < count) await once(this.server, "call");
  }

  private async answer({ method, url, headers }: http.IncomingMessage, bytes: Buffer, response: http.ServerResponse) {
    const { pathname, searchParams } = new URL(this.url(url));
    const call: Call = {
      method,
      path: pathname,
      query: Object.fromEntries(searchParams),
      headers,
      bytes,
      text: bytes.toString(),
      json: bytes.length > 0 && headers["content-type"]?.includes("json") ? JSON.parse(bytes.toString()) : undefined,
      at: this.now(),
    };
    this.log.push(call);
    this.server.emit("call");

    const reply = (await this.scripts.get(pathname)?.(call)) ?? 200;
    if (reply === "hang") return;
    if (reply === "reset") return response.socket.resetAndDestroy();
    const { status = 200, json = {}, body, headers: more } = typeof reply === "number" ? { status: reply } : reply;
    // The real date would disagree with the manual clock.
    response.sendDate = false;
    response.writeHead(status, { "content-type": "application/json", ...more }).end(body ?? JSON.stringify(json));
  }
}
