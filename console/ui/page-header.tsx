import type { ComponentChildren, JSX } from "preact";
import { useTitle } from "../navigation/location.ts";
import type { Look } from "../words/statuses.ts";
import { Badge } from "./badge.tsx";
import { Icon } from "./icon.tsx";

interface Props {
  title: string;
  trail?: { text: string; href: string }[];
  look?: Look;
  summary?: ComponentChildren;
  /** The page's actions. */
  children?: ComponentChildren;
}

export function PageHeader({ title, trail = [], look, summary, children }: Props): JSX.Element {
  useTitle(title);
  return (
    <header class="page-header">
      <div>
        <div class="page-title">
          {trail.map(({ text, href }, index) => (
            <span class="crumb" key={href}>
              <a href={href} aria-keyshortcuts={index === trail.length - 1 ? "u" : undefined}>
                {text}
              </a>
              <Icon name="chevron" />
            </span>
          ))}
          <h1 title={title}>
            <bdi>{title}</bdi>
          </h1>
          {look && <Badge look={look} />}
        </div>
        {summary && <p>{summary}</p>}
      </div>
      <div class="actions">{children}</div>
    </header>
  );
}
