import type { JSX } from "preact";

/** `columns` maps each heading to its cell's class. */
export function TableHead({ columns }: { columns: Record<string, string> }): JSX.Element {
  return (
    <thead>
      <tr>
        {Object.entries(columns).map(([heading, name]) => (
          <th key={heading} class={name} scope="col">
            {heading}
          </th>
        ))}
      </tr>
    </thead>
  );
}
