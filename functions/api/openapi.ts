import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import * as z from "zod";
import type { Route } from "./route.ts";

const errorResource = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      issues: z.array(z.object({ path: z.string(), message: z.string() })),
    }),
  })
  .meta({ id: "Error" });

const webhook: RouteConfig = {
  ...operation({
    method: "post",
    path: "/hooks/{id}/{token}",
    summary: "Deliver a webhook",
    answers: { 200: z.object({ challenge: z.string() }), 202: z.object({ runIds: z.array(z.string()) }) },
  }),
  security: [],
};

export function openApiDocument(routes: Route[], baseUrl: string): unknown {
  const app = new OpenAPIHono();
  const registry = app.openAPIRegistry;
  registry.registerComponent("securitySchemes", "token", {
    type: "http",
    scheme: "bearer",
    description: "On one machine. On AWS, sign each request with Signature Version 4 instead.",
  });
  registry.registerPath(webhook);
  for (const route of routes) registry.registerPath(operation({ ...route, path: `/api${route.path}` }));
  return app.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Mulligan", version: "1" },
    servers: [{ url: baseUrl }],
    security: [{ token: [] }],
  });
}

function operation({ method, path, summary, query, body, answers }: Omit<Route, "answer">): RouteConfig {
  const params = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const successes = Object.entries(answers).map(([status, schema]) => [status, json("Success", schema)]);
  return {
    method,
    path,
    summary,
    request: { params: z.object(Object.fromEntries(params)), query, body: body && json(summary, body) },
    responses: { ...Object.fromEntries(successes), default: json("A refusal or a fault", errorResource) },
  };
}

function json(
  description: string,
  schema: z.ZodType,
): { description: string; content: Record<string, { schema: z.ZodType }> } {
  return { description, content: { "application/json": { schema } } };
}
