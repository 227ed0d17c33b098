// Pages that take all they can of something.
import type { RequestListener } from "node:http";
import { Readable } from "node:stream";
import { constants, deflateRawSync, gzipSync } from "node:zlib";

const page = (script: string): string => `<title>Hostile</title><body><p>Hostile</p><script>${script}</script>`;

/** Repeats a step, letting the page breathe in between, so that it goes on answering. */
const forever = (step: string): string =>
  page(
    `(async () => { for (let n = 0; ; n++) { try { ${step} } catch {} await new Promise((go) => setTimeout(go)); } })()`,
  );

function endless(piece: Buffer, headers: Record<string, string> = {}, first: Buffer = piece): RequestListener {
  function* pieces(): Generator<Buffer> {
    for (yield first; ; ) yield piece;
  }
  return (_, response) => Readable.from(pieces()).pipe(response.writeHead(200, headers));
}

const TEXT = Buffer.from("<p>more and more</p>".repeat(3000));
const ATTACHMENT = { "content-disposition": "attachment; filename=file.bin" };
const GZIP_HEADER = gzipSync("").subarray(0, 10);
// A full flush makes a block that can follow itself. It swells a thousandfold.
const BOMB_BLOCK = deflateRawSync(Buffer.alloc(2 ** 24, "a"), { finishFlush: constants.Z_FULL_FLUSH });
const bomb = (headers = {}): RequestListener =>
  endless(BOMB_BLOCK, { "content-encoding": "gzip", ...headers }, GZIP_HEADER);

const NOISE = "crypto.getRandomValues(new Uint8Array(65536))";
const ADD_FRAME = `document.body.appendChild(document.createElement("iframe"))`;
const OTHER_SITE = `"http://127.1." + (n >> 8) + "." + (n & 255) + ":" + location.port`;

export const HOSTILE_PAGES: Record<string, string | RequestListener> = {
  loop: page("for (;;);"),
  "promise-loop": page("onload = function again() { Promise.resolve().then(again); }"),
  "worker-loops": forever(`new Worker(URL.createObjectURL(new Blob(["for (;;);"])))`),
  "reload-loop": page("location.reload()"),
  "history-loop": page(`for (let n = 0; ; n++) { history.pushState(0, "", "?" + n); document.title = n; }`),
  arrays: page("for (const kept = []; ; ) kept.push(new Uint8Array(2e7).fill(1));"),
  objects: page("for (const kept = []; ; ) kept.push(new Array(1e5).fill(0.5));"),
  blobs: forever("(window.kept ??= []).push(new Blob([new Uint8Array(2e7).fill(1)]))"),
  storage: forever(`await (await caches.open("c")).put("/" + n, new Response(new Blob(Array(100).fill(${NOISE}))))`),
  dom: forever(`document.body.insertAdjacentHTML("beforeend", "<p><b>more</b> and more</p>".repeat(2e4))`),
  nesting: page(
    `let at = document.body; for (let n = 0; n < 1e5; n++) at = at.appendChild(document.createElement("div"));`,
  ),
  "nested-frames": page(`for (const side of "ab") ${ADD_FRAME}.src = (location.search || "?") + side;`),
  popups: forever("open(location.href)"),
  dialogs: page(`for (;;) { alert("a".repeat(1e4)); confirm("b"); prompt("c"); }`),
  frames: forever(`for (let more = 0; more < 20; more++) ${ADD_FRAME}.src = "/plain?" + n + "-" + more;`),
  "foreign-frames": forever(`${ADD_FRAME}.src = ${OTHER_SITE} + "/plain"`),
  "foreign-arrays": forever(`if (n < 8) ${ADD_FRAME}.src = ${OTHER_SITE} + "/heavy"`),
  console: page(`for (;;) console.log("a".repeat(100));`),
  "long-console": page(`for (const line = "a".repeat(1e7); ; ) console.log(line);`),
  requests: forever(`for (let more = 0; more < 200; more++) fetch("/silent?" + n + "-" + more).catch(() => {});`),
  connections: forever(
    `fetch(${OTHER_SITE} + "/silent").catch(() => {}); new WebSocket("ws://" + location.host + "/silent");`,
  ),
  downloads: forever(`Object.assign(document.createElement("a"), { href: "/file?" + n, download: "" }).click()`),
  "endless-page": endless(TEXT),
  "endless-fetch": page(
    `for (let n = 0; n < 5; n++) fetch("/hostile/endless-page?" + n).then((reply) => reply.blob());`,
  ),
  bomb: bomb(),
  "bomb-parts": page(`new Image().src = "/hostile/bomb?image"; import("/bomb.js");
    fetch("/hostile/bomb?text").then((reply) => reply.text());`),
  "bomb-download": bomb(ATTACHMENT),
};

/** The pages under /hostile/, and what they load. */
export const HOSTILE_SITE: Record<string, string | RequestListener> = {
  ...Object.fromEntries(Object.entries(HOSTILE_PAGES).map(([name, body]) => [`/hostile/${name}`, body])),
  "/plain": "<p>Plain</p>",
  "/heavy": page("kept = new Uint8Array(6e8).fill(1)"),
  "/silent": () => {},
  "/file": endless(TEXT, ATTACHMENT),
  "/bomb.js": bomb({ "content-type": "text/javascript" }),
};
