// Serves the packaged sites, in a process of its own so that it never waits for a tool's event loop.
// Takes the folder that holds Debian's documentation, and sends its ports to the parent process.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { siteFolders } from "./folders.ts";
import { generate } from "./generated.ts";
import { OPENAPI } from "./openapi.ts";
import { DELAY_MS, type Ports } from "./sites.ts";

const FOLDERS = siteFolders(process.argv[2] ?? "");
const CONTENT_TYPES: Record<string, string> = {
  ".bin": "application/octet-stream",
  ".css": "text/css",
  ".gif": "image/gif",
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

function respond(request: IncomingMessage, response: ServerResponse): void {
  const path = new URL(request.url ?? "/", "http://site").pathname;
  if (!bodies.has(path)) bodies.set(path, generate(path) ?? readPackagedFile(path));
  const body = bodies.get(path);
  response.statusCode = body ? 200 : 404;
  response.setHeader("content-type", CONTENT_TYPES[extname(path)] ?? "text/plain");
  response.end(body);
}

async function listen(listener: RequestListener): Promise<number> {
  // Every address, because each loopback address is a site. The network namespace keeps it private.
  const server = createServer(listener).listen(0, "0.0.0.0");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

const ports: Ports = {
  loopback: await listen(respond),
  delayed: await listen((request, response) => setTimeout(respond, DELAY_MS, request, response)),
};
process.send?.(ports);
process.on("disconnect", () => process.exit());
