import { beforeEach, describe, expect, test } from "vitest";
import type { Secrets } from "../../shared/ports/secrets.ts";

/** `make` gives an empty store. */
export function secretsContract(make: () => Secrets | Promise<Secrets>) {
  describe("the secrets contract", () => {
    let secrets: Secrets;
    beforeEach(async () => {
      secrets = await make();
    });

    test("a read gives those of the names that are set", async () => {
      const key = "-----BEGIN KEY-----\nZoë 😀\n-----END KEY-----\n";
      await secrets.write("KEY", key);
      await secrets.write("OTHER", "other");
      expect(await secrets.read(["KEY", "UNSET", "key"])).toEqual({ KEY: key });
      expect(await secrets.read([])).toEqual({});
    });

    test("a write and a delete show at once", async () => {
      expect(await secrets.read(["TOKEN"])).toEqual({});
      for (const value of ["first", "second"]) {
        await secrets.write("TOKEN", value);
        expect(await secrets.read(["TOKEN"])).toEqual({ TOKEN: value });
      }
      await secrets.delete("TOKEN");
      await secrets.delete("TOKEN");
      expect(await secrets.read(["TOKEN"])).toEqual({});
      expect(await secrets.names()).toEqual([]);
    });

    test("any number can be read and listed", async () => {
      const many = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`S${n}`, `value ${n}`]));
      await Promise.all(Object.entries(many).map(([name, value]) => secrets.write(name, value)));
      expect(await secrets.read(Object.keys(many))).toEqual(many);
      expect((await secrets.names()).toSorted()).toEqual(Object.keys(many).toSorted());
    });
  });
}
