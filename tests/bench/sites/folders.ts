import { join } from "node:path";

const PACKAGES = join(import.meta.dirname, "../node_modules");

/** Where each packaged site is, by the first part of its paths. `docs` holds Debian's documentation. */
export function siteFolders(docs: string): Record<string, string | undefined> {
  return {
    python: join(docs, "python3.11/html"),
    git: join(docs, "git-doc"),
    sqlite: join(docs, "sqlite3"),
    postgresql: join(docs, "postgresql-doc-15/html"),
    late: join(import.meta.dirname, "late"),
    tasks: join(import.meta.dirname, "../tasks/pages"),
    todomvc: join(PACKAGES, "todomvc"),
    swagger: join(PACKAGES, "swagger-ui-dist"),
  };
}
