// What the fakes of the hosted services share: a keyed JSON API whose next answers can be spoiled.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

// biome-ignore lint/suspicious/noExplicitAny: bodies are whatever a client sent.
export type Body = Record<string, any>;
export type Answer = [status: number, body: object];

export interface Fault {
  /** Matched against "METHOD /path". */
  on: RegExp;
  times?: number;
  /** Answers with this status instead of acting. */
  status?: number;
  /** Acts, and answers once this has settled. */
  until?: Promise<unknown>;
  /** Closes the connection instead of acting. */
  hangUp?: boolean;
}

export interface FakeService extends Disposable {
  origin: string;
  key: string;
  /** Every request so far, as "METHOD /path". */
  requests: string[];
  spoil(fault: Fault): void;
}

export interface Api {
  keyHeader: string;
  failure(status: number, message: string): Answer;
  /** By a pattern of "METHOD /path", whose group is the id. */
  routes: Record<string, (body: Body, id: string, query: URLSearchParams) => Answer>;
}

export async function startFakeService({ keyHeader, failure, routes }: Api): Promise<FakeService> {
  const key = "planted.key.7";
  const requests: string[] = [];
  const faults: Fault[] = [];

  function act(line: string, body: Body, query: URLSearchParams): Answer {
    for (const [pattern, route] of Object.entries(routes)) {
      const match = new RegExp(`^${pattern}$`).exec(line);
      if (match) return route(body, match[1] ?? "", query);
    }
    return failure(404, "Not Found");
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "/", "http://service");
    const line = `${request.method} ${url.pathname}`;
    const body = JSON.parse((await text(request)) || "{}");
    requests.push(line);
    const fault = faults.find(({ on, times = 1 }) => times > 0 && on.test(line));
    if (fault) fault.times = (fault.times ?? 1) - 1;
    if (fault?.hangUp) return void request.socket.destroy();
    // Errors repeat the key that was sent, so that a client that passes them on is caught.
    const sent = request.headers[keyHeader];
    const refusal = sent === key ? fault?.status : 401;
    const [status, answer] = refusal ? failure(refusal, `not for the key ${sent}`) : act(line, body, url.searchParams);
    await fault?.until;
    response.writeHead(status, { "content-type": "application/json", ...(status >= 429 && { "retry-after": "0" }) });
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    key,
    requests,
    spoil: (fault) => void faults.push(fault),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
