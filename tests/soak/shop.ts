// The honest site and the model that orders from it. Each visit has a marker of its own, which the page shows and leaves
// wherever a browser can keep something. The page also shows whatever it finds there.
import { randomBytes } from "node:crypto";
import type { RequestListener } from "node:http";
import { refOf, type Turn } from "../clients/support/model.ts";

const MARKER = /mark[0-9a-f]{16}/g;

export const newMarker = (): string => `mark${randomBytes(8).toString("hex")}`;
export const markersIn = (text = ""): string[] => text.match(MARKER) ?? [];
export const greetingFor = (marker: string): string => `Welcome ${marker}, cached ${marker}, found nothing`;
export const receiptFor = (marker: string): string => `Ordered ${marker}`;

export const SHOP_PAGES: Record<string, RequestListener> = {
  "/shop"({ url, headers }, response) {
    const [marker] = markersIn(url);
    response.setHeader("set-cookie", `server=${marker}; Max-Age=3600; HttpOnly`);
    response.end(`<title>Shop</title><script src="/cached.js"></script><p id="greeting"></p>
      <input aria-label="Item"> <button>Order</button><p id="receipt"></p>
      <script>
        const found = ${JSON.stringify(headers.cookie ?? "")} + document.cookie + (localStorage.kept ?? "") +
          (sessionStorage.kept ?? "") + window.name + document.referrer;
        greeting.textContent = "Welcome ${marker}, cached " + cached + ", found " + (found || "nothing");
        document.cookie = "script=${marker}; max-age=3600";
        localStorage.kept = sessionStorage.kept = window.name = "${marker}";
        document.querySelector("button").onclick = () =>
          (receipt.textContent = "Ordered " + document.querySelector("input").value);
      </script>`);
  },
  "/cached.js"({ headers }, response) {
    response.writeHead(200, { "content-type": "text/javascript", "cache-control": "max-age=3600" });
    response.end(`var cached = "${markersIn(headers.referer)[0]}";`);
  },
};

/** Orders the task's marker, then answers with what the page says. */
export function orderFromShop(turn: Turn): object[] {
  const said = turn.rows.filter(({ name }) => markersIn(name).length > 0).map(({ name }) => name);
  if (said.length > 1) return [{ finish: { answer: said.join("\n") } }];
  return [
    { fill: { selector: refOf(turn, "Item"), text: markersIn(turn.task)[0] } },
    { click: { selector: refOf(turn, "Order") } },
  ];
}
