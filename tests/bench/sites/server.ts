// Serves the packaged sites, in a process of its own so that it never waits for a tool's event loop.
// Takes the folder of Python's documentation, and sends its port to the parent process.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { OPENAPI } from "./openapi.ts";

const PACKAGES = join(import.meta.dirname, "../node_modules");
const FOLDERS: Record<string, string | undefined> = {
  python: process.argv[2],
  tasks: join(import.meta.dirname, "../tasks/pages"),
  todomvc: join(PACKAGES, "todomvc"),
  swagger: join(PACKAGES, "swagger-ui-dist"),
};
const CONTENT_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
};

const bodies = new Map<string, Buffer | undefined>([
  ["/swagger/index.html", readFileSync(join(import.meta.dirname, "swagger.html"))],
  ["/swagger/openapi.json", Buffer.from(JSON.stringify(OPENAPI))],
]);

function readPackagedFile(path: string): Buffer | undefined {
  const [, site = "", ...rest] = path.split("/");
  const folder = FOLDERS[site];
  try {
    return folder ? readFileSync(join(folder, ...rest)) : undefined;
  } catch {
    return undefined;
  }
}

const server = createServer((request, response) => {
  const path = new URL(request.url ?? "/", "http://site").pathname;
  if (!bodies.has(path)) bodies.set(path, readPackagedFile(path));
  const body = bodies.get(path);
  response.statusCode = body ? 200 : 404;
  response.setHeader("content-type", CONTENT_TYPES[extname(path)] ?? "text/plain");
  response.end(body);
});
// Every address, because each loopback address is a site. The network namespace keeps it private.
server.listen(0, "0.0.0.0", () => process.send?.((server.address() as AddressInfo).port));
process.on("disconnect", () => process.exit());
