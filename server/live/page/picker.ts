// The list of open sessions, for someone with a key. The key is kept only in memory.
import { ask, type SessionInfo } from "./api";
import { button, byId, make, setText, showProblem, syncList } from "./dom";
import type { Viewer } from "./viewer";

const REFRESH_MS = 2000;
const MAX_SHOWN = 200;

export class Picker {
  private readonly viewer: Viewer;
  private key = "";
  private sessions: SessionInfo[] = [];
  private chosen = "";

  constructor(viewer: Viewer) {
    this.viewer = viewer;
    byId("picker").hidden = false;
    byId("sign-in").onsubmit = (event) => {
      event.preventDefault();
      const field = byId<HTMLInputElement>("key");
      this.key = field.value.trim();
      field.value = "";
      byId("sign-in").hidden = true;
      this.refresh();
    };
  }

  /** Goes on until the server wants another key. */
  async refresh(): Promise<void> {
    const { reply, failure } = await ask<{ sessions: SessionInfo[] }>("Management/ListSessions", this.key, {});
    const wantsKey = failure?.code === "unauthenticated";
    this.sessions = reply?.sessions ?? [];
    this.show();
    if (failure) setText(byId("picker-note"), wantsKey && !this.key ? "" : failure.error);
    byId("sign-in").hidden = !wantsKey;
    if (wantsKey) byId("key").focus();
    // A hidden tab gets no frames, and so asks nothing.
    else setTimeout(() => requestAnimationFrame(() => this.refresh()), REFRESH_MS);
  }

  private show(): void {
    const count = this.sessions.length;
    const ranked = this.sessions.toSorted((a, b) => Number(a.awaitsPerson) - Number(b.awaitsPerson));
    const note = count > MAX_SHOWN ? `Showing ${MAX_SHOWN} of ${count}: those that wait, then the newest.` : "";
    setText(byId("picker-note"), count === 0 ? "None is open." : note);
    if (!this.chosen) setText(byId("hint"), count === 0 ? "" : "Choose a session to watch.");
    syncList(
      byId("sessions"),
      ranked.slice(-MAX_SHOWN),
      ({ id }) => id,
      ({ id }) =>
        make(
          "li",
          "",
          button("", () => this.choose(id)),
        ),
      (item, session) => this.describe(item.firstElementChild as HTMLButtonElement, session),
    );
  }

  private describe(choice: HTMLButtonElement, session: SessionInfo): void {
    if (choice.childElementCount === 0) choice.append(make("b", "", ""), make("span", "quiet"), make("span", "waits"));
    const lines = [
      URL.parse(session.url)?.host || "Blank page",
      [session.agent, session.user, session.sessionKey].filter(Boolean).join(" · "),
      !session.watchable ? "Cannot be watched" : session.awaitsPerson ? "Waits for a person" : "",
    ];
    for (const [i, line] of lines.entries()) setText(choice.children[i] as HTMLElement, line);
    choice.disabled = !session.watchable;
    choice.ariaCurrent = String(session.id === this.chosen);
  }

  private async choose(session: string): Promise<void> {
    this.chosen = session;
    this.show();
    this.viewer.stop();
    const linkFor = (control: boolean) =>
      ask<{ token: string }>("Live/CreateLiveUrl", this.key, { session, control, ttlSeconds: 3600 });
    let link = await linkFor(true);
    if (link.failure?.code === "permission_denied") link = await linkFor(false);
    if (this.chosen !== session) return;
    if (link.failure) showProblem(link.failure.error);
    else this.viewer.watch(link.reply.token, () => this.choose(session));
  }
}
