// What stands in front of a remote browser: it asks for a key, relays the protocol, and can be made to fail.
import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { WebSocket, WebSocketServer } from "ws";
import type { Chromium } from "./chromium.ts";

export interface GatewayOptions {
  admits?: (request: IncomingMessage) => boolean;
  /** Protocol domains that the browser is to seem to lack. */
  lacks?: string[];
  /** PEM text with a key and its certificate. */
  certificate?: string;
}

export interface Gateway extends Disposable {
  /** "host:port". */
  host: string;
  /** How many sockets are open. */
  open(): number;
  /** The methods that it has been sent so far. */
  methods: string[];
  cut(): void;
  /** Keeps the sockets open, but passes nothing on. */
  mute(): void;
}

export async function startGateway(chromium: Chromium, options: GatewayOptions = {}): Promise<Gateway> {
  const { admits = () => true, lacks = [], certificate } = options;
  // Like a browser in a container, it names itself by an address that is no use outside.
  const describe: RequestListener = (request, response) => {
    const known = new URL(request.url ?? "/", "http://gateway").pathname.endsWith("/json/version");
    response.writeHead(!admits(request) ? 401 : known ? 200 : 404);
    response.end(JSON.stringify({ webSocketDebuggerUrl: "ws://127.0.0.1:1/devtools/browser" }));
  };
  const server = certificate
    ? createSecureServer({ key: certificate, cert: certificate }, describe)
    : createServer(describe);
  const sockets = new WebSocketServer({ server, verifyClient: ({ req }: { req: IncomingMessage }) => admits(req) });
  const methods: string[] = [];
  let muted = false;

  sockets.on("connection", (client) => {
    const browser = new WebSocket(`ws://127.0.0.1:${chromium.port}${chromium.path}`, { perMessageDeflate: false });
    client.pause();
    browser.on("open", () => client.resume());
    client.on("message", (data) => {
      const { id, method, sessionId } = JSON.parse(String(data));
      methods.push(method);
      if (muted) return;
      if (!lacks.includes(method.split(".")[0])) return browser.send(String(data));
      client.send(JSON.stringify({ id, sessionId, error: { code: -32601, message: `'${method}' wasn't found` } }));
    });
    browser.on("message", (data) => muted || client.send(String(data)));
    client.on("close", () => browser.terminate()).on("error", () => {});
    browser.on("close", () => client.terminate()).on("error", () => {});
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = (): void => {
    for (const client of sockets.clients) client.terminate();
  };
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    open: () => sockets.clients.size,
    methods,
    cut,
    mute(): void {
      muted = true;
    },
    [Symbol.dispose](): void {
      cut();
      server.close().closeAllConnections();
    },
  };
}
