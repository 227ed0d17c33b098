// The live view as a person meets it, in a browser of their own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { after, test } from "node:test";
import { chromium, type Page } from "playwright-core";
import { startChromium } from "./support/chromium.ts";
import { eventually } from "./support/eventually.ts";
import { startGateway } from "./support/gateway.ts";
import { refOf, startModel } from "./support/model.ts";
import { fromEnvironment } from "./support/programs.ts";
import { ask, stream } from "./support/rpc.ts";
import { startServer } from "./support/server.ts";
import { startSite } from "./support/site.ts";

const CODE = "481516";
const HOSTILE = "<img src=x onerror=alert(1)>";

const browser = await chromium.launch({ executablePath: fromEnvironment("CHROMIUM") });
after(() => browser.close());

/** A tab that fails its test on a script error, a dialog or a breach of the content policy. */
async function openTab(url: string): Promise<{ page: Page } & AsyncDisposable> {
  const page = await browser.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.goto(url);
  return {
    page,
    async [Symbol.asyncDispose]() {
      await page.close();
      assert.deepEqual(faults, []);
    },
  };
}

/** Waits until the picture's last pixel is about this colour. */
async function shows(page: Page, colour: number[]): Promise<void> {
  const pixel = `[...picture.getContext("2d").getImageData(picture.width - 1, picture.height - 1, 1, 1).data]`;
  await page.waitForSelector("canvas");
  await eventually(async () => {
    const seen: number[] = await page.evaluate(pixel);
    return colour.every((value, i) => Math.abs(value - (seen[i] ?? 0)) < 12);
  });
}

test("a person finishes a two-factor login for a run", async () => {
  using site = await startSite({
    "/": `<body style="background:#00f"><form method=post action=/verify>
      <input name=code aria-label=Code style="position:fixed;left:45vw;top:45vh;width:10vw;height:10vh"></form>`,
    "/verify": async (request, response) => {
      const [body] = await once(request, "data");
      response.end(String(body) === `code=${CODE}` ? '<body style="background:#0f0"><p>Balance: 42</p>' : "Wrong code");
    },
  });
  await using model = await startModel(({ rows }) => {
    const balance = rows.find((row) => row.name.startsWith("Balance"));
    return [balance ? { finish: { answer: balance.name } } : { askPerson: { reason: "Enter the code." } }];
  });
  const priced = JSON.stringify(model.config).replace('"usdPerMillionInputTokens":0', '"usdPerMillionInputTokens":1');
  await using server = await startServer(JSON.parse(priced));
  const task = "What is my balance?";
  const stopped = await ask(server.address, "Browser/Execute", { task, startUrl: site.origin });
  assert.equal(stopped.stopReason, "STOP_REASON_NEEDS_HUMAN");

  await using tab = await openTab(stopped.liveUrl);
  const { page } = tab;
  await page.getByText("The agent asks: Enter the code.").waitFor();
  await shows(page, [0, 0, 255]);
  await page.getByRole("button", { name: "Take over" }).click();
  await page.getByText("You have control").waitFor();
  await page.getByRole("img", { name: "What the page shows" }).click();
  await page.keyboard.type(`${CODE}9`);
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Enter");
  await shows(page, [0, 255, 0]);
  for (const key of ["Escape", "Escape", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Take over" }).waitFor();

  const finished = await ask(server.address, "Browser/Execute", { task, sessionKey: stopped.sessionKey });
  assert.equal(finished.answer, "Balance: 42");
  await page.getByRole("list", { name: "Steps" }).getByText("finish").waitFor();
  await page.getByRole("list", { name: "Log" }).getByText("handed_back").waitFor();
  await page.getByText(`Model cost $${(stopped.costUsd + finished.costUsd).toFixed(4)}`).waitFor();
  await ask(server.address, "Browser/Command", { sessionKey: stopped.sessionKey, close: {} });
  await page.getByText("The session has ended.").waitFor();
});

test("a key's holder picks a session and approves what it holds, and the page's words stay words", async () => {
  const escaped = HOSTILE.replace("<", "&lt;");
  using site = await startSite({
    "/": `<title>${escaped}</title><form action=/ordered><button>${escaped}</button></form>`,
    "/ordered": "Thank you",
  });
  await using model = await startModel((turn) => [{ click: { selector: refOf(turn, HOSTILE) } }]);
  const key = "the-key-of-the-shop-agent-0123456789";
  const agents = [{ name: "shop", apiKeyEnv: "SHOP_KEY", browser: { confirmActions: ["submit"] } }];
  await using server = await startServer({ ...model.config, agents }, { SHOP_KEY: key });
  const held = await ask(server.address, "Browser/Execute", { task: "Order it.", startUrl: site.origin }, key);
  assert.equal(held.stopReason, "STOP_REASON_CONFIRMATION_REQUIRED");

  await using tab = await openTab(`${server.origin}/live`);
  const { page } = tab;
  await page.getByLabel("API key or token").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Waits for a person" }).click();
  await page.getByText(`Needs approval: click "${HOSTILE}"`).waitFor();
  await page.locator("#title").getByText(HOSTILE).waitFor();
  assert.equal(await page.locator("img").count(), 0);
  assert.ok(!site.visits.includes("/ordered?"));
  await page.getByRole("button", { name: "Approve" }).click();
  await eventually(() => site.visits.some((path) => path.startsWith("/ordered")));
  await page.getByRole("button", { name: "Approve" }).waitFor({ state: "detached" });
});

test("the page has a strict policy, and is not for other hosts, other sites or made-up links", async () => {
  await using server = await startServer();
  const statusOf = async (path: string, headers: Record<string, string>): Promise<number> => {
    const [response] = await once(get(server.origin + path, { headers, agent: false }), "response");
    return response.resume().statusCode;
  };
  const upgrade = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": Buffer.alloc(16).toString("base64"),
  };
  assert.equal(await statusOf("/live", { host: "rebound.example" }), 403);
  assert.equal(await statusOf("/live/rpc", { ...upgrade, origin: "https://other.example" }), 403);
  const policy = (await fetch(`${server.origin}/live`)).headers.get("content-security-policy");
  assert.match(policy ?? "", /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);

  await using tab = await openTab(`${server.origin}/live#made-up`);
  await tab.page.getByText("This link has expired or is not valid.").waitFor();
});

test("the page is captured from the first viewer until the last has gone", async () => {
  await using remote = await startChromium();
  using gateway = await startGateway(remote);
  using site = await startSite({ "/": "High tide" });
  const settings = { engine: "cdp", cdpUrl: `ws://${gateway.host}/` };
  await using server = await startServer({ browser: settings, pool: { warmSessions: 0 } });
  const sessionKey = "watched";
  await ask(server.address, "Browser/Command", { sessionKey, navigate: { url: site.origin } });
  const { token } = await ask(server.address, "Live/CreateLiveUrl", { sessionKey });
  const capture = (): string[] => gateway.methods.filter((method) => method.endsWith("Screencast"));
  assert.deepEqual(capture(), []);

  const watch = (): ReturnType<typeof stream> => stream(server.address, "Live/Watch", [{ start: {} }], token);
  const [first, last] = [watch(), watch()];
  for (const viewer of [first, last]) await eventually(async () => (await viewer.next()).value.frame);
  await first.return(null);
  await eventually(async () => (await (await fetch(`${server.origin}/metrics`)).text()).includes("Live/Watch"));
  assert.deepEqual(capture(), ["Page.startScreencast"]);
  await last.return(null);
  await eventually(() => capture().at(-1) === "Page.stopScreencast");
});
