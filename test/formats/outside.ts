export const RECORDED_AT = Date.parse("2027-03-01T00:00:00Z");

/** Stands in for the network, so that the stored definitions can name a host that needs no port. */
export function outside(answer: (path: string, body) => [status: number, json?: unknown]) {
  const calls = [];
  const http = {
    async send({ url, headers, body }) {
      const json = body && JSON.parse(Buffer.from(body).toString());
      calls.push({ path: url.pathname, json, key: headers["idempotency-key"], secret: headers["x-key"] });
      const [status, reply = {}] = answer(url.pathname, json);
      return { status, headers: { "content-type": "application/json" }, body: Buffer.from(JSON.stringify(reply)) };
    },
  };
  return { http, calls };
}
