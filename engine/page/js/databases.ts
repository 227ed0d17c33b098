// Copies IndexedDB databases out and in, in the form of Playwright's storage state.
import { decode, encode, isJson } from "./stored_value";

const OPEN_PATIENCE_MS = 1000;

interface Keyed {
  name: string;
  keyPath?: string;
  keyPathArray?: string[];
}
interface Row {
  key?: unknown;
  keyEncoded?: unknown;
  value?: unknown;
  valueEncoded?: unknown;
}
interface Store extends Keyed {
  autoIncrement: boolean;
  indexes: (Keyed & { multiEntry: boolean; unique: boolean })[];
  records: Row[];
}
export interface Database {
  name: string;
  version: number;
  stores: Store[];
}

/** What one reading of an origin may still take, and what it has had to leave. */
export interface Tally {
  room: number;
  skipped: Set<string>;
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Opening waits for as long as a page's own upgrade or deletion is blocked. */
function openExisting(name: string): Promise<IDBDatabase> {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => request.transaction?.abort();
  return new Promise((resolve, reject) => {
    const opened = resultOf(request);
    const timer = setTimeout(() => {
      reject(new Error("it is busy"));
      opened.then((database) => database.close(), reject);
    }, OPEN_PATIENCE_MS);
    opened.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function keyed({ name, keyPath }: IDBObjectStore | IDBIndex): Keyed {
  return Array.isArray(keyPath) ? { name, keyPathArray: keyPath } : { name, keyPath: keyPath ?? undefined };
}

function rowOf({ key, value }: IDBCursorWithValue, store: IDBObjectStore): Row {
  const row: Row = isJson(value) ? { value } : { valueEncoded: encode(value) };
  if (store.keyPath !== null) return row;
  return isJson(key) ? { key, ...row } : { keyEncoded: encode(key), ...row };
}

async function readStore(store: IDBObjectStore, tally: Tally): Promise<Store> {
  const indexes = Array.from(store.indexNames, (name) => {
    const index = store.index(name);
    return { ...keyed(index), multiEntry: index.multiEntry, unique: index.unique };
  });
  const records: Row[] = [];
  const request = store.openCursor();
  for (let cursor = await resultOf(request); cursor; cursor = await resultOf(request)) {
    try {
      const row = rowOf(cursor, store);
      tally.room -= JSON.stringify(row).length;
      records.push(row);
    } catch {
      tally.skipped.add(`records of the database ${JSON.stringify(store.transaction.db.name)} that are not plain data`);
    }
    if (tally.room < 0) throw new Error("it is too large");
    cursor.continue();
  }
  return { ...keyed(store), autoIncrement: store.autoIncrement, indexes, records };
}

/** Null if it cannot be read whole. */
export async function readDatabase(name: string, tally: Tally): Promise<Database | null> {
  const { room } = tally;
  let database: IDBDatabase | undefined;
  try {
    database = await openExisting(name);
    const names = [...database.objectStoreNames];
    const transaction = names.length > 0 ? database.transaction(names) : undefined;
    const stores: Store[] = [];
    for (const store of names) if (transaction) stores.push(await readStore(transaction.objectStore(store), tally));
    return { name, version: database.version, stores };
  } catch (error) {
    tally.room = room;
    tally.skipped.add(`the database ${JSON.stringify(name)}: ${(error as Error).message}`);
    return null;
  } finally {
    database?.close();
  }
}

/** Makes the database anew, under `name`. */
export async function writeDatabase({ version, stores }: Database, name: string): Promise<void> {
  const request = indexedDB.open(name, version);
  let mistake: unknown;
  request.onupgradeneeded = () => {
    try {
      for (const store of stores) fillStore(request.result, store);
    } catch (error) {
      mistake = error;
      request.transaction?.abort();
    }
  };
  const database = await resultOf(request).catch((error: unknown) => Promise.reject(mistake ?? error));
  database.close();
}

function fillStore(
  database: IDBDatabase,
  { name, keyPath, keyPathArray, autoIncrement, indexes, records }: Store,
): void {
  const store = database.createObjectStore(name, { autoIncrement, keyPath: keyPathArray ?? keyPath });
  for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
  for (const row of records) {
    const key = "key" in row ? row.key : decode(row.keyEncoded);
    store.add("value" in row ? row.value : decode(row.valueEncoded), key as IDBValidKey | undefined);
  }
}
