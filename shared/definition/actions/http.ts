import { request } from "../request.ts";

export const http = request.describe("Sends a request. The output is { status, headers, body }.");
