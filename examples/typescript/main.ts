import { fromJson, type MessageInitShape, toJson } from "@bufbuild/protobuf";
import { ValueSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createWritableIterable } from "@connectrpc/connect/protocol";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { Browser } from "./gen/browserd/v1/browser_pb.js";
import type { CommandRequestSchema, CommandResponse } from "./gen/browserd/v1/command_pb.js";
import { Format } from "./gen/browserd/v1/common_pb.js";
import { RunStatus } from "./gen/browserd/v1/execute_pb.js";
import { ErrorInfoSchema } from "./gen/google/rpc/error_details_pb.js";

type Command = MessageInitShape<typeof CommandRequestSchema>;

const { BROWSERD_SERVER = "127.0.0.1:7300", BROWSERD_API_KEY, PASSWORD } = process.env;
const browser = createClient(Browser, createGrpcTransport({ baseUrl: `http://${BROWSERD_SERVER}` }));
const headers = new Headers(BROWSERD_API_KEY ? { authorization: `Bearer ${BROWSERD_API_KEY}` } : {});

/** browserd's code, or gRPC's own if the server was not reached. */
function codeOf(error: ConnectError): string {
  return error.findDetails(ErrorInfoSchema)[0]?.reason ?? Code[error.code];
}

async function read(url: string): Promise<void> {
  try {
    const page = await browser.read({ url, format: Format.MARKDOWN }, { headers });
    console.log(page.content);
  } catch (error) {
    if (codeOf(ConnectError.from(error)) !== "blocked_private_host") throw error;
    throw new Error("That host is private. Start the server with --allow-private-host.");
  }
}

async function login(url: string, user: string): Promise<void> {
  // With no session key, the session is this stream's own, and ends with it.
  const requests = createWritableIterable<Command>();
  const replies = browser.command(requests, { headers })[Symbol.asyncIterator]();
  async function send(command: Command["command"], include?: Command["include"]): Promise<CommandResponse> {
    const [{ value: reply }] = await Promise.all([replies.next(), requests.write({ command, include })]);
    if (reply.code) throw new Error(`${reply.code}: ${reply.error}`);
    return reply;
  }

  await send({ case: "navigate", value: { url } });
  await send({ case: "fill", value: { selector: "[autocomplete=username]", text: user } });
  await send({ case: "fill", value: { selector: "[type=password]", text: PASSWORD } });
  const reply = await send({ case: "press", value: { key: "Enter" } }, { settle: true, content: Format.TEXT });
  console.log(reply.included?.content?.content);
  requests.close();
  await replies.next();
}

async function task(startUrl: string): Promise<void> {
  const schema = fromJson(ValueSchema, {
    type: "object",
    properties: { plan: { type: "string" }, price: { type: "number" } },
    required: ["plan", "price"],
  });
  const events = browser.streamExecute({ task: "Find the cheapest paid plan.", startUrl, schema }, { headers });
  for await (const { step, result } of events) {
    if (step) console.error(`${step.step}. ${step.action}`);
    if (!result) continue;
    if (result.status !== RunStatus.COMPLETED || !result.output)
      throw new Error(`${result.code ?? "stopped"}: ${result.error}`);
    const { plan, price } = toJson(ValueSchema, result.output) as { plan: string; price: number };
    console.log(`${plan} costs ${price}`);
  }
}

const [action, url, user] = process.argv.slice(2);
try {
  if (action === "read" && url) await read(url);
  else if (action === "login" && user) await login(url, user);
  else if (action === "task" && url) await task(url);
  else throw new Error("Usage: main.ts read URL | login URL USER | task URL");
} catch (error) {
  console.error(error instanceof ConnectError ? `${codeOf(error)}: ${error.rawMessage}` : (error as Error).message);
  process.exit(1);
}
