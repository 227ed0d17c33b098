// A web site on 127.0.0.1 for the browser to visit.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";

export interface Site extends Disposable {
  origin: string;
  /** The paths and queries asked for so far. */
  visits: string[];
}

/** Each path has its HTML, or a handler. On the host 0.0.0.0, every loopback address is a site of its own. */
export async function startSite(pages: Record<string, string | RequestListener>, host = "127.0.0.1"): Promise<Site> {
  const visits: string[] = [];
  const server = createServer((request, response) => {
    visits.push(request.url ?? "");
    const page = pages[new URL(request.url ?? "/", "http://site").pathname];
    response.setHeader("content-type", "text/html; charset=utf-8");
    if (typeof page === "function") page(request, response);
    else response.writeHead(page ? 200 : 404).end(page);
  }).listen(0, host);
  await once(server, "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    visits,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
