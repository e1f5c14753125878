import { render } from "preact";
import { takeTokenFromAddress } from "./api/token.ts";
import { listenForKeys } from "./navigation/keyboard.ts";
import { App } from "./shell/app.tsx";

await takeTokenFromAddress();
addEventListener("hashchange", takeTokenFromAddress);
listenForKeys();
render(<App />, document.body);
