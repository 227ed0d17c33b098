// One user's visit: calls under one marker, each of which is timed and judged.
import { failureOf, type Reply, startCall } from "../clients/support/rpc.ts";
import { type Ending, GRACE_MS, type Kind, type Ledger } from "./ledger.ts";
import { newMarker } from "./shop.ts";
import { type Agent, KEYS } from "./subject.ts";

const METHODS: Record<Kind, string> = { read: "Browser/Read", command: "Browser/Command", run: "Browser/Execute" };
/** The client sets no gRPC deadline, which would hide a server that keeps none. */
const GIVE_UP_MS = 5 * GRACE_MS;

export interface Visit {
  ledger: Ledger;
  address: string;
  agent: Agent;
  user: string;
  label: string;
  timeoutMs: number;
  isExpected: Ending["isExpected"];
}

interface Line {
  exchange(request: object): Promise<Reply>;
}

export class Visitor implements Disposable {
  readonly marker = newMarker();
  /** How each call so far ended, and after how long. */
  readonly endings: { ending: string; reason?: string; ms: number }[] = [];
  readonly #visit: Visit;
  readonly #lines = new DisposableStack();
  #commands: Line | undefined;

  constructor(visit: Visit) {
    this.#visit = visit;
  }

  #open(kind: Kind): Line {
    const call = this.#lines.use(startCall(this.#visit.address, METHODS[kind], KEYS[this.#visit.agent]));
    const replies: AsyncIterator<Reply> = call[Symbol.asyncIterator]();
    return {
      async exchange(request: object): Promise<Reply> {
        call.write(request);
        if (kind !== "command") call.end();
        const ended = { error: "the stream ended" };
        return replies.next().then(({ value }) => value ?? ended, failureOf);
      },
    };
  }

  /** Returns whether the answer was right. Commands share one stream. */
  async call(kind: Kind, request: Reply, isRight: Ending["isRight"] = () => true): Promise<boolean> {
    if (this.#lines.disposed) return false;
    const { ledger, user, label, isExpected } = this.#visit;
    const timeoutMs = request.timeoutMs ?? this.#visit.timeoutMs;
    if (kind === "command") this.#commands ??= this.#open(kind);
    const line = (kind === "command" && this.#commands) || this.#open(kind);

    const began = performance.now();
    const silence = Promise.withResolvers<undefined>();
    const timer = setTimeout(silence.resolve, timeoutMs + GIVE_UP_MS);
    const reply = await Promise.race([line.exchange({ ...request, user, timeoutMs }), silence.promise]);
    const ended = performance.now();
    clearTimeout(timer);
    if (this.#lines.disposed) return ledger.count(kind, "dropped") === "right";

    const name = `${label}, ${kind === "command" ? Object.keys(request)[0] : kind}`;
    const marker = this.marker;
    const ending = ledger.judge({ kind, label: name, marker, timeoutMs, began, ended, reply, isRight, isExpected });
    this.endings.push({ ending, reason: reply?.reason, ms: ended - began });
    if (!reply) this[Symbol.dispose]();
    return ending === "right";
  }

  /** Cancels whatever is under way. */
  [Symbol.dispose](): void {
    this.#lines.dispose();
  }
}
