import jsonata from "jsonata";
import { Failure } from "../../values/failure.ts";
import { memoize } from "../memoize.ts";

/** A node of JSONata's syntax tree. The library's own type leaves out much of what its parser makes. */
export interface Node {
  type: string;
  value?: unknown;
  /** Where the node's token ends. */
  position?: number;
  lhs?: Node | [Node, Node][];
  rhs?: Node;
  steps?: Node[];
  expression?: Node;
  expressions?: Node[];
  procedure?: Node;
  arguments?: Node[];
  body?: Node;
  condition?: Node;
  then?: Node;
  else?: Node;
  pattern?: Node;
  update?: Node;
  delete?: Node;
  parts?: (string | { expression: Node })[];
  terms?: { expression: Node }[];
  predicate?: Stage[];
  stages?: Stage[];
  group?: { lhs: [Node, Node][] };
  keepArray?: boolean;
  /** The variables bound by `@` and `#`. */
  focus?: string;
  index?: string;
  /** Set on a step whose input a later `%` goes back to. */
  ancestor?: object;
  signature?: Signature;
}

export interface Signature {
  definition: string;
  /** The arguments as the function gets them: with the context in place of one left out, and lone values in lists. */
  validate(values: unknown[], context: unknown): unknown[];
}

interface Stage {
  expr?: Node;
  /** The variable bound by a `#` that follows a filter. */
  value?: string;
}

export class SyntaxFailure extends Failure {
  constructor(
    message: string,
    /** More text might have completed the expression. */
    readonly cutShort: boolean,
  ) {
    super("invalid", message);
  }
}

/** JSONata's codes for a string, comment, name, regular expression or bracket that is still open at the end. */
const CUT_SHORT = new Set(["S0101", "S0105", "S0106", "S0107", "S0203", "S0207", "S0302"]);

const HABITS: [RegExp, string][] = [
  [/^\s*\{\{/, "this field is a bare expression: leave out {{ }}"],
  [/[=!]==?/, "compare with = and !="],
  [/&&|\|\|/, "write and, or instead of && and ||"],
  [/!(?!=)/, "write $not(…) instead of !"],
  [/\w\.\d/, "index a list as list[0], and put a name that begins with a digit in back quotes"],
  [/\?\./, "a missing field needs no ?. and just yields nothing"],
  // Escaped, since one wide character has V8 hold a whole bundle in two bytes a character.
  [/[\u2018\u2019\u201c\u201d]/, "use straight quotes"],
];

export function parse(source: string, options?: jsonata.JsonataOptions): jsonata.Expression {
  if (source.trim() === "") throw new SyntaxFailure("the expression is empty", false);
  try {
    const expression = jsonata(source, options);
    // Through its prototype a node would keep the whole parser alive, which is ten times the size of a usual tree.
    walk(expression.ast() as Node, (node) => Object.setPrototypeOf(node, Object.prototype));
    return expression;
  } catch (error) {
    const { message, code, position } = error as jsonata.JsonataError;
    const habit = HABITS.find(([sign]) => sign.test(source.replaceAll(/!=(?!=)/g, "")))?.[1];
    const where = position === undefined ? "" : ` at character ${position}`;
    throw new SyntaxFailure(`cannot read ${quote(source)}${where}: ${habit ?? message}`, CUT_SHORT.has(code));
  }
}

/** The tree of an expression as it was written. It is shared: do not change it. */
export const syntaxOf = memoize((source) => dottedNames(source) ?? (parse(source).ast() as Node));

const NAME = /^(?!(?:true|false|null|and|or|in)$)[A-Za-z_]\w*$/;

/** The tree of such as `item.id`, which is all that most webhooks have. They then never load the parser. */
function dottedNames(source: string): Node | undefined {
  const names = source.split(".");
  if (!names.every((name) => NAME.test(name))) return undefined;
  let position = -1;
  const steps = names.map((value) => {
    position += value.length + 1;
    return { type: "name", value, position };
  });
  return { type: "path", steps };
}

/** An expression as messages show it. */
export function quote(source: string): string {
  const line = source.trim().replaceAll(/\s+/g, " ");
  return `'${line.length > 120 ? `${line.slice(0, 120)}…` : line}'`;
}

/** Calls `visit` on every node, telling whether a bare name there is looked up in the scope or in some value. */
export function walk(node: Node, visit: (node: Node, inScope: boolean) => void, inScope = true): void {
  visit(node, inScope);
  let stepInScope = inScope;
  for (const step of node.steps ?? []) {
    walk(step, visit, stepInScope);
    // After `@`, the next step starts again from where this one did.
    if (step.focus === undefined) stepInScope = isScope(step, stepInScope);
  }
  const beside = [
    [node.lhs].flat(2),
    [node.rhs, node.expression, node.procedure, node.body, node.condition, node.then, node.else],
    node.expressions ?? [],
    node.arguments ?? [],
    node.parts?.map((part) => (typeof part === "string" ? undefined : part.expression)) ?? [],
  ];
  for (const child of beside.flat()) if (child) walk(child, visit, inScope);
  const filtersInScope = node.focus === undefined ? isScope(node, inScope) : inScope;
  for (const { expr } of [...(node.predicate ?? []), ...(node.stages ?? [])])
    if (expr) walk(expr, visit, filtersInScope);
  const within = [
    [node.pattern, node.update, node.delete],
    node.terms?.map((term) => term.expression) ?? [],
    node.group?.lhs.flat() ?? [],
  ];
  for (const child of within.flat()) if (child) walk(child, visit, false);
}

/** Whether `node` is `$$`, or `$` where that means the same. */
export function isScope(node: Node, inScope: boolean): boolean {
  return node.type === "variable" && (node.value === "$" || (node.value === "" && inScope));
}

/** The names with which `steps` begin, as far as the first that is filtered or bound. */
export function leadingNames(steps: Node[]): string[] {
  const names: string[] = [];
  for (const step of steps) {
    if (step.type !== "name") break;
    names.push(step.value as string);
    if (step.stages || step.focus !== undefined) break;
  }
  return names;
}

/** The names of a path such as `steps.a.body.id`. Undefined if the expression does anything more. */
export function plainPath(node: Node): string[] | undefined {
  const isBare = (step: Node): boolean =>
    step.type === "name" && !step.stages && !step.keepArray && step.focus === undefined && step.index === undefined;
  return node.steps?.every(isBare) && !node.group && !node.keepArray ? leadingNames(node.steps) : undefined;
}

/**
 * What an expression can read from the scope, each as the names that lead to it. All that lies below such a path may
 * be read, and so may all of a list that it leads into. No names means the whole scope. Nothing else can change the
 * result: where the tree does not tell how far a read goes, its path ends early.
 */
export function scopeReads(tree: Node): string[][] {
  const reads: string[][] = [];
  const followed = new Set<Node>();
  const follow = (steps: Node[]): void => {
    const names = leadingNames(steps);
    if (names.length > 0) reads.push(names);
    const turn = steps.slice(0, names.length).findIndex(keepsInput);
    if (turn >= 0) reads.push(names.slice(0, turn));
    // In `item@$i.steps.a`, `steps` is the scope's again.
    if (steps[0]?.focus !== undefined) follow(steps.slice(1));
  };
  walk(tree, (node, inScope) => {
    const [first, ...rest] = node.steps ?? [];
    if (first && isScope(first, inScope) && rest[0]?.type === "name" && !keepsInput(first)) {
      follow(rest);
      followed.add(first);
    } else if (first && inScope) {
      follow([first, ...rest]);
    }
    const takesAll = /^(wildcard|descendant)$/.test(node.type) || (node.type !== "name" && keepsInput(node));
    if (isScope(node, inScope) ? !followed.has(node) : inScope && takesAll) reads.push([]);
  });
  return passesScope(tree) ? [...reads, []] : reads;
}

/** Whether later steps can get at all that this one started from, by way of `@` or `%`. */
function keepsInput({ focus, ancestor }: Node): boolean {
  return focus !== undefined || ancestor !== undefined;
}

/** The functions that accept an object as their context, and take it when given fewer arguments than this. */
const TAKE_CONTEXT = new Map<unknown, number>(
  Object.entries({ string: 1, boolean: 1, not: 1, keys: 1, spread: 1, clone: 1, lookup: 2, each: 2, sift: 2 }),
);

/** Whether a call such as `$keys()` may be handed the scope for the argument that it leaves out. */
function passesScope(tree: Node): boolean {
  const [chained, callees] = [new Set<Node | undefined>(), new Set<Node | undefined>()];
  const bound = new Set<unknown>(["", "$"]);
  const calledInScope: Node[] = [];
  let [directly, atLarge] = [false, false];
  walk(tree, (node, inScope) => {
    const { type, value, procedure, arguments: given = [] } = node;
    if (type === "apply") chained.add(node.rhs);
    if (type === "bind") bound.add((node.lhs as Node).value);
    if (type === "lambda") for (const parameter of given) bound.add(parameter.value);
    bound.add(node.focus);
    if (type === "function" && procedure) {
      if (inScope) calledInScope.push(procedure);
      if (isName(procedure)) callees.add(procedure);
      const takes = given.length + Number(chained.has(node)) < (TAKE_CONTEXT.get(procedure.value) ?? 0);
      directly ||= takes && inScope;
      // A call that ends a function gets the context of that function's caller.
      atLarge ||= takes;
    }
    atLarge ||= type === "variable" && TAKE_CONTEXT.has(value) && !callees.has(node);
    atLarge ||= node.signature?.definition.includes("-") ?? false;
  });
  return directly || (atLarge && calledInScope.some((callee) => !isName(callee) || bound.has(callee.value)));
}

function isName({ type, predicate, group }: Node): boolean {
  return type === "variable" && !predicate && !group;
}
