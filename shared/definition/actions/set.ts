import { templated } from "../fields.ts";

export const set = templated.describe("Any value, templated. It is the step's output.");
