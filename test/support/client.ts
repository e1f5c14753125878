export interface Answer {
  status: number;
  headers: Headers;
  /** Read this where digits matter: `json` went through `JSON.parse`. */
  text: string;
  json: ReturnType<typeof JSON.parse>;
}

/** Text and bytes are sent as they are, anything else as JSON. */
export async function send(method: string, url: string, body?: unknown, headers = {}): Promise<Answer> {
  const isRaw = typeof body === "string" || body instanceof Uint8Array;
  const response = await fetch(url, {
    method,
    headers: { "content-type": "application/json", ...headers },
    body: isRaw ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const json = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}

/** Calls the API of the server at `url`. Paths are below `/api`. */
export class Client {
  constructor(
    public url: string,
    public token: string,
  ) {}

  /** Any status is a result. */
  request(method: string, path: string, body?: unknown, headers = {}) {
    return send(method, `${this.url}/api${path}`, body, { authorization: `Bearer ${this.token}`, ...headers });
  }

  /** The body of an answer that must be a success. */
  async api(method: string, path: string, body?: unknown) {
    const { status, text, json } = await this.request(method, path, body);
    if (status >= 300) throw new Error(`${method} ${path} answered ${status}: ${text}`);
    return json;
  }

  /** Every page of a list. */
  async list(path: string, filter: Record<string, string> = {}) {
    const items = [];
    let cursor = "";
    do {
      const page = await this.api("GET", `${path}?${new URLSearchParams({ limit: "1000", ...filter, cursor })}`);
      items.push(...page.items);
      cursor = page.next;
    } while (cursor !== null);
    return items;
  }
}
