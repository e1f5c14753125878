import type { JSX } from "preact";
import { token } from "../api/token.ts";
import { useStore } from "../live/store.ts";
import { Frame } from "./frame.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): JSX.Element {
  return useStore(token) ? <Frame /> : <SignIn />;
}
