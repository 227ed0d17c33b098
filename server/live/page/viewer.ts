// One session at a time: its state, what it holds, and taking it over.
import { addRow, addStep, clearActivity } from "./activity";
import {
  type Failure,
  type HeldAction,
  type LiveState,
  open,
  type Rpc,
  type Size,
  type WatchEvent,
  type WatchRequest,
} from "./api";
import { button, byId, make, setText, showProblem, showStatus, syncList } from "./dom";
import { Screen } from "./screen";

const RETRY_MS = 2000;
const PASSING = ["unreachable", "BROWSER_UNAVAILABLE", "store_unavailable"];
const BAD_LINK = "This link has expired or is not valid. Ask for a new one.";
const ENDINGS: Record<string, string> = {
  session_lost: "The session has ended.",
  unauthenticated: BAD_LINK,
  // What is no token at all counts as a key.
  permission_denied: BAD_LINK,
};

function statusOf(state: LiveState): Parameters<typeof showStatus> {
  if (state.control === "you") return ["You have control", "yours"];
  if (state.control === "requested") return ["Waiting for the agent's action to end", "warn"];
  if (state.control === "other_viewer") return ["Someone else has control", "warn"];
  if (state.held.length > 0) return ["Waiting for approval", "warn"];
  if (state.question) return ["Waiting for a person", "warn"];
  return [state.running ? "Running" : "Open", "good"];
}

function hintOf({ control, mayControl }: LiveState): string {
  if (control === "you") return "Your mouse and keyboard go to the page. Press Esc twice to leave it, then Hand back.";
  return mayControl ? "" : "This link is for watching only.";
}

export class Viewer {
  private readonly control = byId<HTMLButtonElement>("control");
  private readonly screen = new Screen({
    input: (input) => this.rpc?.send({ input }),
    leave: () => this.control.focus(),
    problem: showProblem,
  });
  private rpc: Rpc<WatchRequest> | undefined;
  private retry: number | undefined;
  private ours = false;

  constructor() {
    this.control.onclick = () => this.request(this.ours ? { handBack: true } : { takeOver: true });
  }

  /** `onExpired` is given by someone who can get another link. */
  watch(token: string, onExpired?: () => void): void {
    this.stop();
    showStatus("Connecting");
    let size: Size = { width: 0, height: 0 };
    let begun = false;
    let paused = false;
    const rpc = open<WatchRequest, WatchEvent>(
      "Live/Watch",
      token,
      { start: { paced: true } },
      {
        reply: (event) => {
          if (!begun) this.begin();
          begun = true;
          if (event.frame) size = event.frame;
          if (event.frame && paused) showProblem("");
          if (event.frame || event.failure) paused = event.failure?.reason === "secret_shown";
          if (event.state) this.show(event.state);
          if (event.step) addStep(event.step);
          if (event.row) addRow(event.row);
          if (event.failure) showProblem(event.failure.error);
        },
        image: (image) => this.screen.draw(image, size).then(() => rpc.send({ frameSeen: true })),
        end: (failure) => {
          this.stop();
          if (failure && PASSING.includes(failure.code)) {
            showStatus("Reconnecting", "warn");
            this.retry = setTimeout(() => this.watch(token, onExpired), RETRY_MS);
          } else if (failure?.code === "unauthenticated" && begun && onExpired) {
            onExpired();
          } else {
            this.end(failure);
          }
        },
      },
    );
    this.rpc = rpc;
  }

  stop(): void {
    clearTimeout(this.retry);
    this.rpc?.cancel();
    this.screen.setOurs(false);
    this.control.hidden = byId("question").hidden = true;
    byId("held").replaceChildren();
    byId("window").classList.add("stale");
    setText(byId("hint"), "");
  }

  private begin(): void {
    showProblem("");
    clearActivity();
    this.screen.clear();
    byId("window").classList.remove("stale");
    for (const id of ["window", "activity", "cost"]) byId(id).hidden = false;
  }

  private end(failure?: Failure): void {
    showStatus("Ended");
    if (failure) showProblem(ENDINGS[failure.code] ?? failure.error);
  }

  private request(request: WatchRequest): void {
    showProblem("");
    this.rpc?.send(request);
  }

  private show(state: LiveState): void {
    this.ours = state.control === "you" || state.control === "requested";
    showStatus(...statusOf(state));
    this.control.hidden = !state.mayControl;
    this.control.disabled = state.control === "other_viewer";
    setText(this.control, this.ours ? "Hand back" : "Take over");
    this.screen.setOurs(state.control === "you");
    setText(byId("hint"), hintOf(state));
    setText(byId("cost-value"), `$${state.costUsd.toFixed(4)}`);
    setText(byId("title"), state.title);
    const address = URL.parse(state.tabs.find((tab) => tab.active)?.url ?? "");
    const origin = address?.host ? address.origin : "";
    setText(byId("origin"), origin);
    setText(byId("path"), origin ? `${address?.pathname}${address?.search}` : (address?.href ?? ""));
    setText(byId("question-text"), state.question);
    byId("question").hidden = !state.question;
    this.showTabs(state);
    syncList(
      byId("held"),
      state.held,
      (held) => held.confirmationId,
      (held) => this.cardFor(held),
      (card) => {
        for (const answer of card.querySelectorAll("button")) {
          answer.hidden = !state.mayControl;
          answer.disabled = state.control !== "agent";
        }
      },
    );
  }

  private showTabs({ tabs, control }: LiveState): void {
    byId("tabs").hidden = tabs.length < 2;
    syncList(
      byId("tabs"),
      tabs,
      (tab) => tab.id,
      (tab) => button("", () => this.request({ input: { tab: tab.id } })),
      (element, tab) => {
        setText(element, tab.url.replace(/^https?:\/\//, ""));
        element.ariaCurrent = String(tab.active);
        element.toggleAttribute("disabled", control !== "you");
      },
    );
  }

  private cardFor({ confirmationId, category, action, url, fields }: HeldAction): HTMLElement {
    return make(
      "div",
      "notice hold",
      make("p", "action", make("b", "", "Needs approval: "), action),
      make("p", "quiet", `${category} · ${url}`),
      make("dl", "", ...fields.flatMap(({ name, value }) => [make("dt", "", name), make("dd", "", value)])),
      make(
        "div",
        "answers",
        button("", () => this.request({ deny: confirmationId }), "Deny"),
        button("primary", () => this.request({ approve: confirmationId }), "Approve"),
      ),
    );
  }
}
