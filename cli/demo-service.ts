import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const CUSTOMERS = ["ada", "bo", "chidi", "dana", "emre"];
const TOTALS = [240, 35, 180, 520, 80];
const FIRST_ORDERS = 3;
const FAILS_EVERY = 5;

/** A shop that has a new order at each poll, and a CRM and a chat that take anything, except when they don't. */
export async function startDemoService(): Promise<{ url: string; close(): void }> {
  let orders = FIRST_ORDERS - 1;
  let posts = 0;
  const server = createServer((request, response) => {
    const answer = (status: number, body: unknown): void => {
      request.resume();
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    };
    if (request.method === "GET") return answer(200, { orders: Array.from({ length: ++orders }, order).slice(-20) });
    // The second call fails, so that a retry is there to be seen from the start.
    if (++posts % FAILS_EVERY === 2) return answer(503, { error: "back in a moment" });
    answer(201, { id: posts });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

function order(_: unknown, index: number): object {
  const email = `${CUSTOMERS[index % CUSTOMERS.length]}@example.com`;
  return { id: index + 1, number: `A-${1001 + index}`, email, total: TOTALS[index % TOTALS.length] };
}
