// The engine `cdp`: reaching an endpoint, the guard there, and losing it. `tools/test engines` runs every command on it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { WebSocketServer } from "ws";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { startGateway } from "./support/gateway.ts";
import { run } from "./support/programs.ts";
import { ask } from "./support/rpc.ts";
import { type Server, startServer } from "./support/server.ts";
import { assertNothingPlanted, sessionOn } from "./support/session.ts";
import { startSite } from "./support/site.ts";

const chromium = await startChromium();
after(() => chromium[Symbol.asyncDispose]());
const direct = `http://127.0.0.1:${chromium.port}`;

/** A server whose browsers, by name, are all on `cdp`. */
function serve(browsers: Record<string, object>, env: Record<string, string> = {}): Promise<Server> {
  const listed = Object.entries(browsers).map(([name, settings]) => ({
    name,
    engine: "cdp",
    cdpUrl: direct,
    ...settings,
  }));
  return startServer({ browsers: listed, pool: { warmSessions: 0 } }, env);
}

test("an endpoint is reached over ws, wss, http and https, with its headers or its key", async (context) => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gateway -keyout - -out -";
  const made = await run("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"]);
  const trusted = join(tmpdir(), `gateway-${process.pid}.pem`);
  writeFileSync(trusted, made.out);
  context.after(() => rmSync(trusted));
  const admits = ({ headers, url }: { headers: Record<string, unknown>; url?: string }): boolean =>
    headers["x-key"] === "planted" ||
    headers.authorization === `Basic ${btoa("me:planted")}` ||
    !!url?.endsWith("?key=planted");
  using plain = await startGateway(chromium, { admits });
  using secure = await startGateway(chromium, { admits, certificate: made.out });
  using site = await startSite({ "/": "High tide" });
  const cdpHeaders = { "X-Key": "planted" };
  const good = {
    direct: {},
    ws: { cdpUrl: `ws://${plain.host}/`, cdpHeaders },
    wss: { cdpUrl: `wss://me:planted@${secure.host}/` },
    http: { cdpUrl: `http://${plain.host}/?key=planted` },
    https: { cdpUrl: `https://${secure.host}`, cdpHeaders },
  };
  const bad = {
    refusedSocket: { cdpUrl: `ws://${plain.host}/?key=planted-wrong` },
    refusedLookUp: { cdpUrl: `http://${plain.host}/planted` },
    closed: { cdpUrl: "ws://127.0.0.1:1/planted" },
    notABrowser: { cdpUrl: site.origin },
  };
  await using server = await serve({ ...good, ...bad }, { SSL_CERT_FILE: trusted });

  for (const browser of Object.keys(good)) {
    const page = await ask(server.address, "Browser/Read", { url: site.origin, browser });
    assert.partialDeepStrictEqual(page, { content: "High tide", engine: "ENGINE_CDP" }, browser);
  }
  for (const browser of Object.keys(bad)) {
    const reply = await sessionOn(server, { browser })({ sessionOpen: {} });
    assert.partialDeepStrictEqual(reply, { code: "unreachable", engine: "ENGINE_NONE" }, browser);
    assertNothingPlanted(server, reply);
  }
  await eventually(() => plain.open() + secure.open() === 0);
});

test("requests from pages, frames and workers are held to the rules", async () => {
  const outside = (path: string): string => `"http://localhost:" + location.port + "/out/${path}"`;
  const script = (text: string) => (_: unknown, response: ServerResponse) =>
    void response.setHeader("content-type", "text/javascript").end(text);
  const attempt = (path: string): string =>
    `fetch(${outside(path)}, {mode: "no-cors"}).catch(() => {}).then(() => fetch("/tried"))`;
  using site = await startSite({
    "/": `<body>Here<script>
      const tried = () => fetch("/tried");
      ${attempt("fetch")};
      fetch("/away").catch(tried);
      fetch("http://inside.localhost:" + location.port + "/out/by-name", {mode: "no-cors"}).catch(() => {}).then(tried);
      Object.assign(new Image(), {onerror: tried}).src = ${outside("image")};
      document.body.append(Object.assign(document.createElement("iframe"), {onload: tried, src: ${outside("frame")}}));
      document.body.append(Object.assign(document.createElement("iframe"), {sandbox: "allow-scripts", src: "/frame"}));
      navigator.sendBeacon(${outside("beacon")});
      open(${outside("popup")});
      new EventSource(${outside("events")});
      document.head.append(Object.assign(document.createElement("link"), {rel: "prefetch", href: ${outside("prefetch")}}));
      new Worker("/worker");
      new SharedWorker("/shared");
      navigator.serviceWorker.register("/service");</script>`,
    "/frame": `<script>${attempt("inner")}</script>`,
    "/worker": script(attempt("worker")),
    "/shared": script(attempt("shared")),
    "/service": script(attempt("service")),
    "/away": ({ socket }, response) =>
      void response.writeHead(302, { location: `http://localhost:${socket.localPort}/out/led` }).end(),
  });
  await using server = await serve({ open: {}, listed: { allowedDomains: ["127.0.0.1"] } });

  // Another connection hears of every new target too, and must not let it run before it is guarded.
  await sessionOn(server)({ sessionOpen: {} });
  const send = sessionOn(server);
  await send({ navigate: { url: site.origin } });
  await eventually(() => site.visits.filter((path) => path === "/tried").length === 9);
  assert.equal((await send({ navigate: { url: `${site.origin}/away` } })).code, "blocked_private_host");
  assert.equal((await send({ navigate: { url: server.origin } })).code, "blocked_private_host");
  await assert.rejects(
    ask(server.address, "Browser/Read", { url: `${site.origin}/away`, browser: "listed" }),
    /allowed domains/,
  );
  assert.deepEqual(
    site.visits.filter((path) => path.startsWith("/out")),
    [],
  );
  await eventually(() => server.logged("blocked").length > 0);
});

test("WebSockets of pages and workers are held to the domain list", async () => {
  const reached: string[] = [];
  const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", (socket, { url = "" }) => {
    reached.push(url);
    socket.close();
  });
  using stack = new DisposableStack();
  stack.defer(() => sockets.close());
  await once(sockets, "listening");
  const { port } = sockets.address() as AddressInfo;
  const attempts = (name: string): string =>
    `Promise.all(["127.0.0.1:${port}/in-${name}", "localhost:${port}/out-${name}"].map((place) =>
      new Promise((done) => { new WebSocket("ws://" + place).onclose = done })))`;
  const worker = `${attempts("worker")}.then(() => postMessage(0))`;
  using site = await startSite({
    "/": "Here",
    "/worker": (_, response) => void response.setHeader("content-type", "text/javascript").end(worker),
  });
  await using server = await serve({ listed: { allowedDomains: ["127.0.0.1", "*.tides.example"] } });

  const send = sessionOn(server);
  await send({ navigate: { url: site.origin } });
  await send({ evaluate: { script: `await ${attempts("page")}; 0` } });
  await send({ evaluate: { script: 'await new Promise((done) => { new Worker("/worker").onmessage = done }); 0' } });
  await send({ set: { offline: true } });
  await send({ evaluate: { script: `await ${attempts("offline")}; 0` } });
  await send({ set: { offline: false } });
  await send({ evaluate: { script: `await ${attempts("online")}; 0` } });
  assert.deepEqual(reached, ["/in-page", "/in-worker", "/in-online"]);
});

test("sessions on one browser share nothing, leave its other pages alone, and clean up", async () => {
  using site = await startSite({
    "/": "<script>document.write('[' + document.cookie + ']'); document.cookie = 'a=1'</script>",
  });
  await using server = await serve({ lab: {} });
  const sessions = [sessionOn(server), sessionOn(server)];
  for (const send of sessions) {
    await send({ navigate: { url: site.origin } });
    assert.equal((await send({ content: { format: "FORMAT_TEXT" } })).content.content, "[]");
  }
  const other = (await (await fetch(`${direct}/json/new?${site.origin}/other`, { method: "PUT" })).json()) as {
    id: string;
  };
  await eventually(() => site.visits.includes("/other"));
  await fetch(`${direct}/json/close/${other.id}`);
  for (const send of sessions) {
    assert.equal((await send({ tab: {} })).tab.tabs.length, 1);
    await send({ close: {} });
  }
  await eventually(async () => (await chromium.pages()).length === 1);
});

test("a browser that lacks a domain refuses just what needs it", async () => {
  using gateway = await startGateway(chromium, { lacks: ["Fetch", "Storage", "Emulation", "IO"] });
  using site = await startSite({
    "/": "<button onclick=\"this.textContent = 'Done'\">Go</button>",
    "/away": ({ socket }, response) =>
      void response.writeHead(302, { location: `http://localhost:${socket.localPort}/` }).end(),
  });
  const cdpUrl = `ws://${gateway.host}`;
  await using server = await serve({ partial: { cdpUrl }, listed: { cdpUrl, allowedDomains: ["127.0.0.1"] } });

  const send = sessionOn(server);
  await send({ navigate: { url: site.origin } });
  for (const command of [
    { cookies: {} },
    { pdf: {} },
    { set: { viewport: { width: 9, height: 9 } } },
    { set: { credentials: { username: "a", password: "b" } } },
  ]) {
    assert.equal((await send(command)).code, "unsupported", JSON.stringify(command));
  }
  await send({ click: { selector: "button" } });
  assert.match((await send({ snapshot: {} })).snapshot.snapshot, /Done/);
  await eventually(() => server.logged("browser.unguarded").length === 1);
  // Nothing can stop the redirect, but the page that it ends on is not handed over.
  await assert.rejects(ask(server.address, "Browser/Read", { url: `${site.origin}/away` }), /not a public name/);
  assert.equal((await sessionOn(server, { browser: "listed" })({ sessionOpen: {} })).code, "unsupported");
});

test("a connection that is cut in mid-command loses its session, and nothing else", async () => {
  using gateway = await startGateway(chromium);
  using site = await startSite({ "/": "Here", "/slow": () => gateway.cut() });
  await using server = await serve({ lab: { cdpUrl: `ws://${gateway.host}` } });

  const send = sessionOn(server, { timeoutMs: 600_000 });
  const lost = await send({ navigate: { url: `${site.origin}/slow` } });
  assert.partialDeepStrictEqual(lost, { code: "session_lost", reason: "disconnected", engine: "ENGINE_CDP" });
  await assert.rejects(ask(server.address, "Browser/Read", { url: `${site.origin}/slow` }), /stopped answering/);
  await eventually(async () => (await chromium.pages()).length === 1);
  assert.equal((await send({ navigate: { url: site.origin } })).navigate.status, 200);
  await send({ close: {} });
  const { health, engine } = await send({ health: {} });
  assert.equal(engine, "ENGINE_CDP");
  assert.equal(health.freeCapacity, health.capacity);
});
