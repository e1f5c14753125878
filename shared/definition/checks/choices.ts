/** What may stand instead of `given`: the likeliest, if one is close, and then all of them. */
export function choices(given: string, allowed: readonly string[]): string {
  if (allowed.length === 0) return "none is allowed here";
  return `${didYouMean(given, allowed)}allowed: ${allowed.join(", ")}`;
}

/** A question to put before more text, or nothing if no name is close. */
export function didYouMean(given: string, allowed: readonly string[]): string {
  const folded = fold(given.slice(0, 100));
  const [closest] = allowed
    .map((name) => ({ name, edits: editDistance(folded, fold(name)) }))
    .filter(({ name, edits }) => edits <= Math.floor((name.length + 1) / 3))
    .sort((a, b) => a.edits - b.edits);
  return closest ? `did you mean ${closest.name}? ` : "";
}

function fold(name: string): string {
  return name.toLowerCase().replaceAll(/[-_\s]/g, "");
}

/** Swapping two neighbours counts as one edit. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const replaced = at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]);
      row.push(Math.min(replaced, at(i - 1, j) + 1, at(i, j - 1) + 1, swapped ? at(i - 2, j - 2) + 1 : replaced));
    }
  }
  return at(a.length, b.length);
}
