// The picture of the page, and the person's mouse and keyboard on it.
import type { Input, Mouse, Size } from "./api";
import { byId } from "./dom";

const MOVE_INTERVAL_MS = 40;
const DOUBLE_MS = 500;
const MAX_PASTE_BYTES = 100_000;
const NAMED_KEY = /^(Enter|Tab|Backspace|Delete|Escape|Home|End|Page(Up|Down)|Arrow(Left|Right|Up|Down))$/;

/** Nothing for a key whose text arrives as an input event, or that is left to the person's own browser. */
function chordOf(event: KeyboardEvent): string | undefined {
  const control = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const shortcut = control && /^[azy]$/i.test(event.key);
  if (event.isComposing || !(shortcut || NAMED_KEY.test(event.key))) return undefined;
  return [control && "Control", event.altKey && "Alt", event.shiftKey && "Shift", event.key].filter(Boolean).join("+");
}

export interface ScreenListener {
  input(input: Input): void;
  /** The person wants the keyboard back. */
  leave(): void;
  problem(text: string): void;
}

export class Screen {
  private readonly canvas = byId<HTMLCanvasElement>("picture");
  private readonly keys = byId<HTMLTextAreaElement>("keys");
  private readonly listener: ScreenListener;
  private size: Size = { width: 0, height: 0 };
  private drawing: Promise<void> = Promise.resolve();
  /** A move or turn of the wheel that has yet to be sent, and takes in those that follow it. */
  private pending: Input | undefined;
  private lastPress = { x: 0, y: 0, clicks: 0, time: -Infinity };
  private lastEscape = -Infinity;

  constructor(listener: ScreenListener) {
    this.listener = listener;
    const { canvas, keys } = this;
    const whileOurs =
      <E extends Event>(handle: (event: E) => void) =>
      (event: E): void => {
        if (keys.disabled) return;
        event.preventDefault();
        handle(event);
      };
    canvas.onpointerdown = whileOurs((event: PointerEvent) => this.onButton("down", event));
    canvas.onpointerup = canvas.onpointercancel = whileOurs((event: PointerEvent) => this.onButton("up", event));
    canvas.onpointermove = whileOurs((event: PointerEvent) => this.sendSoon({ move: this.pointOf(event) }));
    // Its default would take the focus from the keys.
    canvas.onmousedown = canvas.oncontextmenu = whileOurs<Event>(() => {});
    canvas.addEventListener(
      "wheel",
      whileOurs((event: WheelEvent) => this.onWheel(event)),
      { passive: false },
    );
    keys.onkeydown = (event) => this.onKey(event);
    keys.onpaste = whileOurs((event: ClipboardEvent) =>
      this.sendText(event.clipboardData?.getData("text/plain") ?? ""),
    );
    keys.addEventListener("compositionend", () => this.sendTyped());
    keys.addEventListener("input", (event) => (event as InputEvent).isComposing || this.sendTyped());
  }

  /** Resolves once the image is drawn. Images are drawn in the order given. */
  draw(image: Blob, size: Size): Promise<void> {
    const paint = async (): Promise<void> => {
      const bitmap = await createImageBitmap(image);
      this.size = size;
      this.canvas.width = bitmap.width;
      this.canvas.height = bitmap.height;
      this.canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
      bitmap.close();
    };
    this.drawing = this.drawing.then(paint).catch(() => {});
    return this.drawing;
  }

  clear(): void {
    this.drawing = this.drawing.then(() => this.canvas.getContext("2d")?.reset());
  }

  setOurs(ours: boolean): void {
    if (this.keys.disabled !== ours) return;
    this.keys.disabled = !ours;
    this.pending = undefined;
    byId("window").classList.toggle("yours", ours);
    if (ours) this.keys.focus({ preventScroll: true });
  }

  private pointOf({ clientX, clientY }: MouseEvent): Mouse {
    const box = this.canvas.getBoundingClientRect();
    return {
      x: ((clientX - box.left) / box.width) * this.size.width,
      y: ((clientY - box.top) / box.height) * this.size.height,
    };
  }

  private flush(): void {
    if (this.pending) this.listener.input(this.pending);
    this.pending = undefined;
  }

  private send(input: Input): void {
    this.flush();
    this.listener.input(input);
  }

  private sendSoon(input: Input): void {
    if (this.pending?.wheel && !input.wheel) this.flush();
    if (!this.pending) setTimeout(() => this.flush(), MOVE_INTERVAL_MS);
    this.pending = input;
  }

  private onButton(kind: "down" | "up", event: PointerEvent): void {
    if (event.button === 1 || event.button > 2) return;
    if (kind === "down") {
      const { clientX: x, clientY: y, timeStamp: time } = event;
      const last = this.lastPress;
      const again = time - last.time < DOUBLE_MS && Math.hypot(x - last.x, y - last.y) < 5;
      this.lastPress = { x, y, time, clicks: again ? (last.clicks % 3) + 1 : 1 };
      this.canvas.setPointerCapture(event.pointerId);
      this.keys.focus({ preventScroll: true });
    }
    this.send({ [kind]: { ...this.pointOf(event), right: event.button === 2, clicks: this.lastPress.clicks } });
  }

  private onWheel(event: WheelEvent): void {
    const pixels = [1, 16, this.size.height][event.deltaMode] ?? 1;
    const { dx = 0, dy = 0 } = this.pending?.wheel ?? {};
    this.sendSoon({
      wheel: { ...this.pointOf(event), dx: dx + event.deltaX * pixels, dy: dy + event.deltaY * pixels },
    });
  }

  private onKey(event: KeyboardEvent): void {
    const key = chordOf(event);
    const leaves = key === "Escape" && event.timeStamp - this.lastEscape < 2 * DOUBLE_MS;
    this.lastEscape = key === "Escape" && !leaves ? event.timeStamp : -Infinity;
    if (!key) return;
    event.preventDefault();
    if (leaves) this.listener.leave();
    else this.send({ key });
  }

  private sendTyped(): void {
    this.sendText(this.keys.value);
    this.keys.value = "";
  }

  private sendText(text: string): void {
    if (new Blob([text]).size > MAX_PASTE_BYTES) this.listener.problem("At most 100 kB can be pasted at once.");
    else if (text) this.send({ text: text.toWellFormed() });
  }
}
