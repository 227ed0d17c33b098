// Browser-Use's API v4: browsers, in front of a real Chromium, and runs whose outcomes a test supplies. Its answers have
// the types of the vendor's SDK.
import { randomUUID } from "node:crypto";
import type { Browsers, RunCreateResponse, RunEventsResponse, RunSummary } from "browser-use-sdk/v4";
import type { Chromium } from "./chromium.ts";
import { type Answer, type Body, type FakeService, startFakeService } from "./fake-service.ts";
import { type Gateway, startGateway } from "./gateway.ts";

type BrowserView = Awaited<ReturnType<Browsers["stop"]>>;

export interface FakeBrowserUse extends FakeService {
  gateway: Gateway;
  browsers: { order: Body; view: BrowserView }[];
  runs: { order: Body; view: RunSummary; outcome?: Partial<RunSummary>; browser: BrowserView }[];
  /** How the next runs end, each after it has once been seen running. A run with none goes on for ever. */
  outcomes: Partial<RunSummary>[];
  /** How many browsers and runs are being paid for. */
  running(): number;
  env: Record<string, string>;
}

const COUNTRIES = [undefined, null, "us", "uk", "de"];

function failure(status: number, detail: string): Answer {
  return [status, { detail }];
}

function invalid(...loc: string[]): Answer {
  return [422, { detail: [{ loc: ["body", ...loc], msg: "Input should be valid", type: "value_error" }] }];
}

export async function startBrowserUse(chromium: Chromium): Promise<FakeBrowserUse> {
  const browsers: FakeBrowserUse["browsers"] = [];
  const runs: FakeBrowserUse["runs"] = [];
  const outcomes: FakeBrowserUse["outcomes"] = [];
  const isGoing = ({ status }: RunSummary): boolean => status === "queued" || status === "running";
  const gateway = await startGateway(chromium);

  function addBrowser(order: Body): BrowserView {
    const id = randomUUID();
    const view: BrowserView = {
      id,
      status: "active",
      cdpUrl: `http://${gateway.host}/planted.connect.${id}`,
      liveUrl: `https://live.example/${id}`,
      startedAt: new Date().toISOString(),
      timeoutAt: new Date(Date.now() + (order.timeout ?? 60) * 60_000).toISOString(),
      proxyUsedMb: "0",
      proxyCost: "0",
      browserCost: "0.02",
      metadata: {},
    };
    browsers.push({ order, view });
    return view;
  }

  function onRun(answer: (run: (typeof runs)[number], query: URLSearchParams) => object) {
    return (_: Body, id: string, query: URLSearchParams): Answer => {
      const run = runs.find(({ view }) => view.id === id);
      return run ? [200, answer(run, query)] : failure(404, "Run not found");
    };
  }

  const service = await startFakeService({
    keyHeader: "x-browser-use-api-key",
    failure,
    routes: {
      "POST /api/v4/browsers"(order): Answer {
        if (!COUNTRIES.includes(order.proxyCountryCode)) return invalid("proxyCountryCode");
        return order.timeout > 240 ? failure(403, "Session timeout limit exceeded") : [201, addBrowser(order)];
      },
      "PATCH /api/v4/browsers/([\\w-]+)"({ action }, id): Answer {
        const browser = browsers.find(({ view }) => view.id === id);
        if (!browser) return failure(404, "Session not found");
        return action === "stop" ? [200, Object.assign(browser.view, { status: "stopped" })] : invalid("action");
      },
      "POST /api/v4/runs"(order): Answer {
        if (!order.task) return invalid("task");
        if (!COUNTRIES.includes(order.browserSettings?.proxyCountryCode))
          return invalid("browserSettings", "proxyCountryCode");
        const earlier = runs.findLast(({ view }) => view.sessionId === order.sessionId);
        if (order.sessionId && !earlier) return failure(404, "Session not found");
        if (earlier && isGoing(earlier.view)) return failure(409, "The session already has an active run");
        const id = randomUUID();
        const made: RunCreateResponse = {
          id,
          status: "queued",
          model: order.model ?? "default",
          sessionId: order.sessionId ?? randomUUID(),
          workspaceId: randomUUID(),
          eventsUrl: `/api/v4/runs/${id}/events`,
        };
        const now = new Date().toISOString();
        const view: RunSummary = {
          ...made,
          task: order.task,
          title: null,
          contextLimit: 200_000,
          result: null,
          error: null,
          totalInputTokens: 900,
          totalOutputTokens: 40,
          totalCostUsd: "0.125",
          createdAt: now,
          updatedAt: now,
        };
        runs.push({ order, view, outcome: outcomes.shift(), browser: earlier?.browser ?? addBrowser({}) });
        return [200, made];
      },
      "GET /api/v4/runs/([\\w-]+)/status": onRun(({ view, outcome }) => {
        if (view.status === "running" && outcome) Object.assign(view, { status: "completed" }, outcome);
        if (view.status === "queued") view.status = "running";
        return { status: view.status };
      }),
      "GET /api/v4/runs/([\\w-]+)/events": onRun(({ view, browser }, query): RunEventsResponse => {
        const data = { live_view_url: browser.liveUrl, browser_session_id: browser.id };
        const ready = { runId: view.id, id: 1, ts: view.createdAt, type: "browser.ready", data };
        return { events: Number(query.get("after")) < 1 ? [ready] : [], nextAfter: 1, hasMore: false };
      }),
      "GET /api/v4/runs/([\\w-]+)": onRun(({ view }) => view),
      "POST /api/v4/runs/([\\w-]+)/cancel": onRun(({ view }) =>
        Object.assign(view, isGoing(view) && { status: "cancelled" }),
      ),
    },
  });
  return {
    ...service,
    gateway,
    browsers,
    runs,
    outcomes,
    running: () =>
      browsers.filter(({ view }) => view.status === "active").length + runs.filter(({ view }) => isGoing(view)).length,
    env: { BROWSER_USE_API_KEY: service.key, BROWSER_USE_BASE_URL: `${service.origin}/api/v4` },
    [Symbol.dispose](): void {
      gateway[Symbol.dispose]();
      service[Symbol.dispose]();
    },
  };
}
