// Runs in the page's own world, to turn a script's result into plain data. It calls no built-in that a page might have
// replaced, except a value's own toJSON.

const MAX_DEPTH = 25;
const MAX_VALUES = 1_000_000;

type Loose = Record<PropertyKey, unknown>;

interface Ancestors {
  value: unknown;
  above?: Ancestors;
}

async function toPlainData(result: unknown): Promise<unknown> {
  let count = 0;
  const plain = (value: unknown, depth: number, above?: Ancestors): unknown => {
    if (++count > MAX_VALUES) throw `the result has more than ${MAX_VALUES} values`;
    if (typeof value === "bigint" || typeof value === "symbol") return value.toString();
    if (typeof value === "function") return undefined;
    if (typeof value === "number") return value - value === 0 ? value : null;
    if (typeof value !== "object" || value === null) return value;
    for (let step = above; step; step = step.above) if (step.value === value) return "[circular]";
    if (depth === MAX_DEPTH) throw `the result is nested more than ${MAX_DEPTH} deep`;
    const inner = (item: unknown): unknown => plain(item, depth + 1, { value, above });
    const object = value as Loose;
    if (object.window === value) return "[window]";
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (value instanceof Error) return { name: value.name, message: value.message };
    if (value instanceof RegExp) return `${value}`;
    if (typeof object[Symbol.iterator] === "function") {
      const items: unknown[] = [];
      for (const item of value as Iterable<unknown>) items[items.length] = inner(item) ?? null;
      return items;
    }
    if (typeof object.toJSON === "function") return inner(object.toJSON());
    const fields = { __proto__: null } as Loose;
    for (const key in object) {
      if (object[key] === ({} as Loose)[key]) continue;
      const field = inner(object[key]);
      if (field !== undefined) fields[key] = field;
    }
    return fields;
  };
  return plain(await result, 0);
}

exported = toPlainData;
