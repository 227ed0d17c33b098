// The bundle that copies an origin's web storage and IndexedDB out and in.
import { bridgeTo, Refusal } from "./bridge";
import { type Database, readDatabase, type Tally, writeDatabase } from "./databases";

const MAX_DATABASES = 50;

/** By name. Null stands for something that is there but cannot be read. */
type Items<T> = Record<string, T | null>;
interface Stored {
  localStorage?: Items<string>;
  sessionStorage?: Items<string>;
  indexedDB?: Items<Database>;
}

function requireOrigin(origin: string): void {
  if (self.origin !== origin) throw new Refusal("other_origin", `the page is not on ${origin}`);
}

function readArea(area: Storage, tally: Tally): Items<string> {
  const names = Array.from({ length: area.length }, (_, index) => area.key(index) ?? "");
  return Object.fromEntries(
    names.map((name) => {
      const value = area.getItem(name) ?? "";
      if (name.isWellFormed() && value.isWellFormed()) return [name, value];
      tally.skipped.add(`the item ${JSON.stringify(name.toWellFormed())}, which is not Unicode text`);
      return [name, null];
    }),
  );
}

async function read({
  origin,
  room,
}: {
  origin: string;
  room: number;
}): Promise<{ stored: Stored; skipped: string[] }> {
  requireOrigin(origin);
  const tally: Tally = { room, skipped: new Set() };
  const stored: Stored = {
    localStorage: readArea(localStorage, tally),
    sessionStorage: readArea(sessionStorage, tally),
  };
  const names = (await indexedDB.databases()).map(({ name }) => name ?? "");
  if (names.length > MAX_DATABASES) tally.skipped.add(`the databases after the first ${MAX_DATABASES}`);
  const databases: [string, Database | null][] = [];
  for (const name of names) {
    databases.push([name, databases.length < MAX_DATABASES ? await readDatabase(name, tally) : null]);
  }
  stored.indexedDB = Object.fromEntries(databases);
  return { stored, skipped: [...tally.skipped].slice(0, 10) };
}

/** `json` is text because Chromium would take a key "__proto__" in an argument for the prototype. */
interface Writing {
  origin: string;
  json: string;
  /** Only finds out whether the databases can be made, under other names. */
  trial: boolean;
}

async function write({ origin, json, trial }: Writing): Promise<void> {
  requireOrigin(origin);
  const stored: Stored = JSON.parse(json);
  try {
    for (const [index, database] of Object.values(stored.indexedDB ?? {}).entries()) {
      const name = trial ? `browserd-trial-${index}` : (database?.name ?? "");
      if (database) await writeDatabase(database, name);
      if (trial) indexedDB.deleteDatabase(name);
    }
    if (trial) return;
    localStorage.clear();
    for (const [name, value] of Object.entries(stored.localStorage ?? {})) localStorage.setItem(name, value ?? "");
  } catch (error) {
    throw new Refusal("bad_state", `the browser refused the storage of ${origin} (${(error as Error).name})`, true);
  }
}

/** Does nothing on any other origin, so that it can be set to run in each document that a tab opens. */
function writeSession({ origin, json }: Omit<Writing, "trial">): void {
  if (self.origin !== origin || self !== top) return;
  sessionStorage.clear();
  for (const [name, value] of Object.entries<string>(JSON.parse(json))) sessionStorage.setItem(name, value);
}

exported = bridgeTo({ read, write, writeSession });
