// IndexedDB's keys and values as JSON, in the encoding of Playwright's storage state.

const MAX_DEPTH = 40;
const TYPED_ARRAYS = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};
const CONSTANTS: ReadonlyMap<string, unknown> = new Map([
  ["undefined", undefined],
  ["null", null],
  ["NaN", Number.NaN],
  ["Infinity", Number.POSITIVE_INFINITY],
  ["-Infinity", Number.NEGATIVE_INFINITY],
  ["-0", -0],
]);

/** What is not a list, by its one key. `a` and `o` are how earlier Playwrights wrote arrays and objects. */
interface Tagged {
  v?: string;
  ref?: number;
  bi?: string;
  d?: string | null;
  r?: { p: string; f: string };
  e?: { n: string; m: string; s: string };
  ta?: { k: keyof typeof TYPED_ARRAYS; b: string };
  ab?: { b: string };
  a?: unknown[];
  o?: { k: string; v: unknown }[];
  id?: number;
}

function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

function fromBase64(text: string): ArrayBuffer {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** Whether JSON holds the value as it is. */
export function isJson(value: unknown, seen = new Set<unknown>(), depth = 0): boolean {
  if (typeof value === "number") return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value !== "object" || value === null) return value === null || typeof value === "boolean";
  if (seen.has(value) || depth > MAX_DEPTH || !(Array.isArray(value) || isPlainObject(value))) return false;
  seen.add(value);
  return Array.from(Array.isArray(value) ? value : Object.values(value)).every((item) => isJson(item, seen, depth + 1));
}

function encodeLeaf(value: object): Tagged | undefined {
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack ?? "" } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
  for (const [kind, type] of Object.entries(TYPED_ARRAYS)) {
    if (!(value instanceof type)) continue;
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    return { ta: { k: kind as keyof typeof TYPED_ARRAYS, b: toBase64(bytes) } };
  }
  return undefined;
}

/** Throws for what the encoding has no form for, such as a Blob or a CryptoKey. */
export function encode(value: unknown, ids = new Map<unknown, number>(), depth = 0): unknown {
  for (const [name, constant] of CONSTANTS) if (Object.is(value, constant)) return { v: name };
  if (typeof value === "bigint") return { bi: String(value) };
  if (typeof value === "string" && !value.isWellFormed()) throw new TypeError("not Unicode");
  if (typeof value !== "object" || value === null) return value;
  const leaf = encodeLeaf(value);
  if (leaf) return leaf;
  if (ids.has(value)) return { ref: ids.get(value) };
  if (depth > MAX_DEPTH) throw new TypeError("nested too deeply");
  ids.set(value, ids.size + 1);
  const list = (tag: string, items: Iterable<unknown>): unknown[] => [
    tag,
    ...Array.from(items, (item) => encode(item, ids, depth + 1)),
  ];
  if (Array.isArray(value)) return list("a", value);
  if (value instanceof Set) return list("s", value);
  if (value instanceof Map) return list("m", [...value].flat());
  if (isPlainObject(value)) return list("o", Object.entries(value).flat());
  throw new TypeError("not plain data");
}

function decodeLeaf({ v, bi, d, r, e, ta, ab }: Tagged): unknown {
  if (v !== undefined) return CONSTANTS.get(v);
  if (bi !== undefined) return BigInt(bi);
  if (d !== undefined) return new Date(d ?? Number.NaN);
  if (r) return new RegExp(r.p, r.f);
  if (e) return Object.assign(new Error(e.m), { name: e.n, stack: e.s });
  if (ta) return new TYPED_ARRAYS[ta.k](fromBase64(ta.b));
  if (ab) return fromBase64(ab.b);
  throw new TypeError("a value is in no known encoding");
}

function decodeList([tag, ...items]: unknown[], id: number, known: Map<number, unknown>): unknown {
  const containers: Record<string, unknown> = { a: [], s: new Set(), m: new Map(), o: {} };
  const container = containers[String(tag)];
  if (typeof container !== "object") throw new TypeError("a value is in no known encoding");
  known.set(id, container);
  const values = items.map((item) => decode(item, known));
  for (const [index, value] of values.entries()) {
    if (Array.isArray(container)) container.push(value);
    else if (container instanceof Set) container.add(value);
    else if (index % 2 === 0) continue;
    else if (container instanceof Map) container.set(values[index - 1], value);
    else Object.defineProperty(container, String(values[index - 1]), { value, enumerable: true, configurable: true });
  }
  return container;
}

export function decode(encoded: unknown, known = new Map<number, unknown>()): unknown {
  if (typeof encoded !== "object" || encoded === null) return encoded;
  if (Array.isArray(encoded)) return decodeList(encoded, known.size + 1, known);
  const { ref, a, o, id = known.size + 1 } = encoded as Tagged;
  if (ref !== undefined) return known.get(ref);
  if (a) return decodeList(["a", ...a], id, known);
  if (o) return decodeList(["o", ...o.flatMap(({ k, v }) => [k, v])], id, known);
  return decodeLeaf(encoded);
}
