// Browserbase's sessions API, in front of a real Chromium. Its answers have the types of the vendor's SDK.
import { randomUUID } from "node:crypto";
import { STATUS_CODES } from "node:http";
import type { SessionCreateParams, SessionCreateResponse } from "@browserbasehq/sdk/resources/sessions/sessions";
import type { Chromium } from "./chromium.ts";
import { type Answer, type FakeService, startFakeService } from "./fake-service.ts";
import { type Gateway, startGateway } from "./gateway.ts";

export interface FakeBrowserbase extends FakeService {
  gateway: Gateway;
  sessions: { order: SessionCreateParams & { timeout?: number }; view: SessionCreateResponse }[];
  /** How many sessions are being paid for. */
  running(): number;
  env: Record<string, string>;
}

function failure(statusCode: number, message: string): Answer {
  return [statusCode, { statusCode, error: STATUS_CODES[statusCode], message }];
}

export async function startBrowserbase(chromium: Chromium, { maxSessions = 5 } = {}): Promise<FakeBrowserbase> {
  const sessions: FakeBrowserbase["sessions"] = [];
  const running = (): SessionCreateResponse[] =>
    sessions.map(({ view }) => view).filter(({ status }) => status === "RUNNING");
  const find = (id: string): SessionCreateResponse | undefined => sessions.find(({ view }) => view.id === id)?.view;
  const gateway = await startGateway(chromium, {
    admits: ({ url }) => running().some(({ signingKey }) => url?.endsWith(`=${signingKey}`)),
  });
  const service = await startFakeService({
    keyHeader: "x-bb-api-key",
    failure,
    routes: {
      "POST /v1/sessions"(order): Answer {
        if (order.timeout < 60 || order.timeout > 21_600) return failure(400, "body/timeout must be from 60 to 21600");
        if (running().length >= maxSessions) return failure(429, "You've exceeded your max concurrent sessions limit");
        const now = new Date().toISOString();
        const signingKey = `planted.connect.${sessions.length}`;
        const view: SessionCreateResponse = {
          id: randomUUID(),
          status: "RUNNING",
          createdAt: now,
          startedAt: now,
          updatedAt: now,
          expiresAt: new Date(Date.now() + (order.timeout ?? 300) * 1000).toISOString(),
          keepAlive: order.keepAlive ?? false,
          projectId: order.projectId ?? "default-project",
          proxyBytes: 0,
          region: order.region ?? "us-west-2",
          connectUrl: `ws://${gateway.host}/?signingKey=${signingKey}`,
          seleniumRemoteUrl: `http://${gateway.host}/webdriver`,
          signingKey,
        };
        sessions.push({ order, view });
        return [201, view];
      },
      "GET /v1/sessions/([\\w-]+)"(_, id): Answer {
        const view = find(id);
        return view ? [200, view] : failure(404, "Session not found");
      },
      // The real service also ends a session when its socket closes. This one does not, so that a missing release shows.
      "POST /v1/sessions/([\\w-]+)"({ status }, id): Answer {
        const view = find(id);
        if (!view) return failure(404, "Session not found");
        if (status !== "REQUEST_RELEASE") return failure(400, "body/status must be REQUEST_RELEASE");
        return [200, Object.assign(view, { status: "COMPLETED" })];
      },
    },
  });
  return {
    ...service,
    gateway,
    sessions,
    running: () => running().length,
    env: { BROWSERBASE_API_KEY: service.key, BROWSERBASE_BASE_URL: service.origin },
    [Symbol.dispose](): void {
      gateway[Symbol.dispose]();
      service[Symbol.dispose]();
    },
  };
}
