import type { ComponentChildren, JSX } from "preact";
import type { Pages } from "../live/use-pages.ts";
import { Loaded } from "./loaded.tsx";
import { Pager } from "./pager.tsx";
import { TableHead } from "./table-head.tsx";

interface Props<Item> {
  pages: Pages<Item>;
  columns: Record<string, string>;
  empty: JSX.Element;
  total?: number;
  children: (items: Item[]) => ComponentChildren;
}

export function PagedTable<Item>({ pages, columns, empty, total, children }: Props<Item>): JSX.Element {
  return (
    <Loaded live={pages}>
      {({ items, next }) => (
        <>
          {items.length === 0 ? (
            empty
          ) : (
            <table class="rows" aria-busy={pages.stale}>
              <TableHead columns={columns} />
              <tbody>{children(items)}</tbody>
            </table>
          )}
          {(next || pages.offset > 0) && <Pager pages={pages} shown={items.length} total={total} />}
        </>
      )}
    </Loaded>
  );
}
