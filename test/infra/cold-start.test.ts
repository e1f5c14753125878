import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { bundleOptions } from "../../infra/build/lambda.ts";

test("the webhook function starts from one chunk, without what an ordinary JSON request does not need", async () => {
  const { metafile, outputFiles } = await build({
    ...bundleOptions("webhook"),
    outdir: "bundle",
    metafile: true,
    write: false,
  });
  const loaded = new Set(["bundle/index.mjs"]);
  for (const file of loaded) {
    for (const { path, kind, external } of metafile.outputs[file].imports)
      if (kind === "import-statement" && !external) loaded.add(path);
  }
  expect(loaded.size).toBe(2);

  const text = outputFiles
    .filter(({ path }) => [...loaded].some((file) => path.endsWith(file)))
    .map(({ text }) => text)
    .join("");
  expect(text.length).toBeGreaterThan(500_000);
  expect(text.length).toBeLessThan(850_000);
  expect(text.includes("What starts a run.")).toBe(false);
  const inputs = [...loaded].flatMap((file) => Object.keys(metafile.outputs[file].inputs));
  const unwanted = /node_modules\/(jsonata|yaml|@aws-sdk\/client-(s3|ssm))\/|definition\/checks\/|formats\/(xml|csv)/;
  expect(inputs.filter((path) => unwanted.test(path))).toEqual([]);
});

test("a plain path is evaluated without JSONata", async () => {
  vi.resetModules();
  vi.doMock("jsonata", () => ({
    default: () => {
      throw new Error("JSONata was called");
    },
  }));
  onTestFinished(() => {
    vi.doUnmock("jsonata");
    vi.resetModules();
  });
  const { evaluate } = await import("../../shared/expressions/expression.ts");
  const { renderText } = await import("../../shared/expressions/template.ts");
  const scope = { item: { customer: { id: 7 } } };
  expect(await evaluate("item.customer.id", scope)).toBe(7);
  expect(await renderText("No. {{ item.customer.id }}", scope)).toBe("No. 7");
  await expect(evaluate("item.customer.id + 1", scope)).rejects.toThrow("JSONata was called");
});
