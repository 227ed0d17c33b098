// The RPCs that the page uses, as JSON over one WebSocket each. The types follow live.proto and management.proto.

export interface Failure {
  code: string;
  error: string;
  reason?: string;
}

export interface SessionInfo {
  id: string;
  agent: string;
  user: string;
  sessionKey: string;
  url: string;
  awaitsPerson: boolean;
  watchable: boolean;
}

export interface HeldAction {
  confirmationId: string;
  category: string;
  action: string;
  url: string;
  fields: { name: string; value: string }[];
}

export interface LiveState {
  mayControl: boolean;
  control: "agent" | "requested" | "you" | "other_viewer";
  title: string;
  tabs: { id: string; url: string; active: boolean }[];
  running: boolean;
  question: string;
  costUsd: number;
  held: HeldAction[];
}

export interface Step {
  step: number;
  intent: string;
  action: string;
  error?: string;
}

export interface LogRow {
  time: string;
  event: string;
  details?: Record<string, unknown>;
}

export interface Size {
  width: number;
  height: number;
}

export interface WatchEvent {
  state?: LiveState;
  /** Its image is the binary message that follows. */
  frame?: Size;
  step?: Step;
  row?: LogRow;
  failure?: Failure;
}

export interface Mouse {
  x: number;
  y: number;
  right?: boolean;
  clicks?: number;
  dx?: number;
  dy?: number;
}

export type Input = Partial<Record<"move" | "down" | "up" | "wheel", Mouse> & Record<"key" | "text" | "tab", string>>;

export type WatchRequest =
  | { start: { paced: true } }
  | { frameSeen: true }
  | { takeOver: true }
  | { handBack: true }
  | { input: Input }
  | { approve: string }
  | { deny: string };

export interface Listener<Reply> {
  reply(reply: Reply): void;
  image?(image: Blob): void;
  /** With nothing if the RPC ended well. */
  end(failure?: Failure): void;
}

export interface Rpc<Request> {
  send(request: Request): void;
  /** The listener hears no more. */
  cancel(): void;
}

export const DISCONNECTED: Failure = { code: "unreachable", error: "the server cannot be reached" };

export function open<Request, Reply>(
  method: string,
  key: string,
  first: Request,
  listener: Listener<Reply>,
): Rpc<Request> {
  const socket = new WebSocket(new URL("live/rpc", location.href).href.replace(/^http/, "ws"));
  const send = (message: unknown): void => {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
  };
  const cancel = (): void => {
    socket.onmessage = socket.onclose = null;
    socket.close();
  };
  socket.onopen = () => {
    send({ method, key });
    send(first);
  };
  socket.onclose = () => listener.end(DISCONNECTED);
  socket.onmessage = ({ data }: MessageEvent<string | Blob>) => {
    if (data instanceof Blob) {
      listener.image?.(data);
      return;
    }
    const message: { reply?: Reply; failure?: Failure } = JSON.parse(data);
    if (message.reply) {
      listener.reply(message.reply);
    } else {
      cancel();
      listener.end(message.failure);
    }
  };
  return { send, cancel };
}

export type Answer<Reply> = { reply: Reply; failure?: undefined } | { reply?: undefined; failure: Failure };

export function ask<Reply>(method: string, key: string, request: object): Promise<Answer<Reply>> {
  return new Promise((resolve) => {
    open<object, Reply>(method, key, request, {
      reply: (reply) => resolve({ reply }),
      end: (failure) => resolve({ failure: failure ?? DISCONNECTED }),
    });
  });
}
