// undici's index also loads fetch, WebSocket and caches, which doubles the time and memory that it takes to start.
declare module "undici/lib/dispatcher/agent.js" {
  export { Agent as default } from "undici";
}

declare module "undici/lib/core/connect.js" {
  export { buildConnector as default } from "undici";
}
