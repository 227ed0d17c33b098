// Serves a folder of pages from this process.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

/** Not the address of a local model's server, so that pages can be allowed this one alone. */
export const PAGE_HOST = "127.77.0.1";

const CONTENT_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** Returns the origin. The server lasts as long as the process, without keeping it alive. */
export async function servePages(folder: string): Promise<string> {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url ?? "/", "http://site").pathname;
    const body = await readFile(join(folder, path)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, {
      "content-type": CONTENT_TYPES[extname(path)] ?? "application/octet-stream",
    });
    response.end(body);
  });
  await once(server.listen(0, PAGE_HOST).unref(), "listening");
  return `http://${PAGE_HOST}:${(server.address() as AddressInfo).port}`;
}
