import fc from "fast-check";

/** Seeded, so that a failure here is a failure everywhere. */
export function forAll(...args) {
  fc.assert(fc.property(...args), { seed: 20270301, numRuns: 300 });
}
