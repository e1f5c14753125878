import { afterEach, expect, test, vi } from "vitest";
import { CONFIG_VARIABLE } from "../../infra/aws/lambda/config.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  // Other files run in this process too, and must not inherit the share.
  vi.resetModules();
});

test.each([
  { memoryMb: 512, limitMs: 3455 },
  { memoryMb: 1280, limitMs: 1382 },
  { memoryMb: 1769, limitMs: 1000 },
  // More memory brings more cores, and an expression uses one.
  { memoryMb: 4096, limitMs: 1000 },
])(
  "with $memoryMb MB on Lambda, an expression has $limitMs ms for its second of work",
  async ({ memoryMb, limitMs }) => {
    vi.resetModules();
    vi.stubEnv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", String(memoryMb));
    vi.stubEnv("AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED", "true");
    vi.stubEnv(CONFIG_VARIABLE, JSON.stringify({ table: "table", queue: { url: "queue", deadLetters: [] } }));
    await import("../../infra/aws/lambda/core.ts");
    const { Meter, Overrun, TIME_LIMIT_MS } = await import("../../shared/expressions/jsonata/limits.ts");

    const clock = vi.spyOn(performance, "now").mockReturnValue(0);
    const meter = new Meter(TIME_LIMIT_MS);
    clock.mockReturnValue(limitMs);
    expect(() => meter.check()).not.toThrow();
    clock.mockReturnValue(limitMs + 1);
    expect(() => meter.check()).toThrow(Overrun);
  },
);
