// The engine `cdp`: reaching an endpoint, the guard there, and losing it. `tools/test engines` runs every command on it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { WebSocketServer } from "ws";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { startGateway } from "./support/gateway.ts";
import { refOf, startModel } from "./support/model.ts";
import { run } from "./support/programs.ts";
import { ask } from "./support/rpc.ts";
import { type Server, startServer } from "./support/server.ts";
import { assertNothingPlanted, sessionOn } from "./support/session.ts";
import { startSite } from "./support/site.ts";

// To this Chromium, the machine's second address is on the public internet.
const chromium = await startChromium("--ip-address-space-overrides=192.0.2.1:0=public");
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

test("an endpoint is reached over ws, wss, http and https, with its headers or its key, and by HTTPS_PROXY", async (context) => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gateway -keyout - -out -";
  const made = await run("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1,DNS:gateway.test"]);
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
  const tunnels: string[] = [];
  const proxy = createServer().on("connect", ({ url, headers }, client) => {
    tunnels.push(`${url} ${headers["proxy-authorization"]}`);
    const onward = connect(Number(secure.host.split(":")[1]), "127.0.0.1");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client
      .on("error", () => {})
      .pipe(onward.on("error", () => {}))
      .pipe(client);
  });
  context.after(() => proxy.close());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const cdpHeaders = { "X-Key": "planted" };
  const good = {
    direct: {},
    ws: { cdpUrl: `ws://${plain.host}/`, cdpHeaders },
    wss: { cdpUrl: `wss://me:planted@${secure.host}/` },
    http: { cdpUrl: `http://${plain.host}/?key=planted` },
    https: { cdpUrl: `https://${secure.host}`, cdpHeaders },
    proxied: { cdpUrl: "https://gateway.test", cdpHeaders },
  };
  const bad = {
    notProxied: { cdpUrl: "https://lab.inside.test", cdpHeaders },
    misnamed: { cdpUrl: "https://other.test", cdpHeaders },
    refusedSocket: { cdpUrl: `ws://${plain.host}/?key=planted-wrong` },
    refusedLookUp: { cdpUrl: `http://${plain.host}/planted` },
    closed: { cdpUrl: "ws://127.0.0.1:1/planted" },
    notABrowser: { cdpUrl: site.origin },
  };
  await using server = await serve(
    { ...good, ...bad },
    {
      SSL_CERT_FILE: trusted,
      https_proxy: `http://me:planted@127.0.0.1:${(proxy.address() as AddressInfo).port}`,
      no_proxy: "example, .inside.test",
    },
  );

  for (const browser of Object.keys(good)) {
    const page = await ask(server.address, "Browser/Read", { url: site.origin, browser });
    assert.partialDeepStrictEqual(page, { content: "High tide", engine: "ENGINE_CDP" }, browser);
  }
  for (const browser of Object.keys(bad)) {
    const reply = await sessionOn(server, { browser })({ sessionOpen: {} });
    assert.partialDeepStrictEqual(reply, { code: "unreachable", engine: "ENGINE_NONE" }, browser);
    assertNothingPlanted(server, reply);
  }
  const login = `Basic ${btoa("me:planted")}`;
  assert.deepEqual(new Set(tunnels), new Set([`gateway.test:443 ${login}`, `other.test:443 ${login}`]));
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

test("no document has WebRTC, and a public page's WebSocket says nothing to a private host", async (context) => {
  let handshakes = 0;
  const inside = createServer().on("upgrade", (_, socket) => {
    handshakes++;
    socket.destroy();
  });
  const outside = createServer((_, response) => response.end("Here"));
  context.after(() => [inside, outside].map((server) => server.close().closeAllConnections()));
  await Promise.all([once(inside.listen(0, "127.0.0.1"), "listening"), once(outside.listen(0), "listening")]);
  const [insidePort, outsidePort] = [inside, outside].map((server) => (server.address() as AddressInfo).port);
  await using server = await startServer({
    browser: { engine: "cdp", cdpUrl: direct },
    allowPrivateHosts: ["127.0.0.1", "192.0.2.1"],
    pool: { warmSessions: 0 },
  });

  const send = sessionOn(server);
  const socket = `await new Promise((done) => { new WebSocket("ws://127.0.0.1:${insidePort}").onclose = done }); 0`;
  for (const host of ["127.0.0.1", "192.0.2.1"]) {
    await send({ navigate: { url: `http://${host}:${outsidePort}` } });
    assert.equal((await send({ evaluate: { script: socket } })).code, undefined);
    assert.equal(handshakes, 1, host);
  }
  const script = `document.body.append(document.createElement("iframe"));
    [window, frames[0], open()].map((realm) => typeof (realm.RTCPeerConnection ?? realm.webkitRTCPeerConnection)).join()`;
  assert.match(JSON.stringify(await send({ evaluate: { script } })), /undefined,undefined,undefined/);
});

test("a forbidden page that speculation rules fetched ahead cannot be read", async () => {
  const ahead: RequestListener = ({ url = "", socket }, response) => {
    const target = `http://${url.split("?")[1]}:${socket.localPort}/inside`;
    const rules = JSON.stringify({ prefetch: [{ urls: [target] }] });
    response.end(`<a href="${target}">On</a><script type="speculationrules">${rules}</script>`);
  };
  using site = await startSite({ "/": ahead, "/inside": "Marmalade" });
  const fetched = (count: number) => eventually(() => site.visits.filter((path) => path === "/inside").length >= count);
  const turns: string[] = [];
  await using model = await startModel(async (turn) => {
    if (turns.push(JSON.stringify(turn)) > 1) return [{ finish: { answer: "a" } }];
    await fetched(2);
    return [{ click: { selector: refOf(turn, "On") } }];
  });
  await using strict = await serve({ lab: {} });
  await using lax = await startServer({
    ...model.config,
    browser: { engine: "cdp", cdpUrl: direct },
    allowPrivateHosts: ["127.0.0.1", "localhost"],
    pool: { warmSessions: 0 },
  });

  const send = sessionOn(strict);
  await send({ navigate: { url: `${site.origin}/?localhost` } });
  await fetched(1);
  assert.equal((await send({ click: { selector: "a" } })).code, "blocked_private_host");
  assert.doesNotMatch(JSON.stringify(await send({ content: {} })), /Marmalade/);
  // Here it is only outside the run's domain.
  const { history } = await ask(lax.address, "Browser/Execute", {
    task: "Go on",
    startUrl: `${site.origin}/?localhost`,
  });
  assert.match(JSON.stringify(history[0]), /outside the run's domains/);
  assert.doesNotMatch(turns.join(), /Marmalade/);
});

test("this Chromium has every protocol method and event that the source names", async (context) => {
  interface Member {
    name: string;
    deprecated?: boolean;
  }
  const { domains } = (await (await fetch(`${direct}/json/protocol`)).json()) as {
    domains: { domain: string; commands?: Member[]; events?: Member[] }[];
  };
  const files = globSync(join(import.meta.dirname, "../../{engine,policy,server}/**/*.{cc,h}"));
  const source = files
    .filter((file) => !file.endsWith("_test.cc"))
    .map((file) => readFileSync(file, "utf8"))
    .join();
  const deprecated = domains.flatMap(({ domain, commands = [], events = [] }) => {
    const named = new Set(source.match(new RegExp(`(?<="${domain}\\.)[a-z]\\w+(?=")`, "g")));
    return [...named].flatMap((name) => {
      const member = [...commands, ...events].find((known) => known.name === name);
      assert.ok(member, `${domain}.${name} has gone`);
      return member.deprecated ? [`${domain}.${name}`] : [];
    });
  });
  // These have no successor that says as much, or none on older remote browsers.
  const kept = [
    "IO.resolveBlob",
    "Network.emulateNetworkConditions",
    "Page.downloadWillBegin",
    "Page.frameScheduledNavigation",
  ];
  assert.ok(source.includes('"Page.navigate"'));
  // A newer Chromium that deprecates more still works, so that is only reported.
  for (const name of deprecated) if (!kept.includes(name)) context.diagnostic(`${name} is deprecated`);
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
