// Any RPC by its name. Fields are in camel case (`sessionOpen`), and enum values have their proto names.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Client, type ClientDuplexStream, credentials, Metadata, type ServiceError } from "@grpc/grpc-js";
import { loadSync, type MessageTypeDefinition, type ServiceDefinition } from "@grpc/proto-loader";
import { ROOT } from "./programs.ts";

const PROTOS = join(ROOT, "proto");
const API = loadSync(
  ["browserd/v1", "google/rpc"].flatMap((folder) =>
    readdirSync(join(PROTOS, folder)).map((name) => `${folder}/${name}`),
  ),
  { includeDirs: [PROTOS], enums: String },
);

// biome-ignore lint/suspicious/noExplicitAny: the messages are loaded at run time.
export type Reply = Record<string, any>;

/** Starts a call of a method such as "Browser/Command", which ends when it is disposed of. */
export function startCall(address: string, name: string, key?: string): ClientDuplexStream<object, Reply> & Disposable {
  const [service, method = ""] = name.split("/");
  const definition = (API[`browserd.v1.${service}`] as ServiceDefinition | undefined)?.[method];
  if (!definition) throw new Error(`the API has no ${name}`);
  const metadata = new Metadata();
  if (key) metadata.set("authorization", `Bearer ${key}`);
  const client = new Client(address, credentials.createInsecure());
  const { path, requestSerialize, responseDeserialize } = definition;
  const call = client.makeBidiStreamRequest<object, Reply>(path, requestSerialize, responseDeserialize, metadata);
  return Object.assign(call, {
    [Symbol.dispose](): void {
      call.on("error", () => {}).cancel();
      client.close();
    },
  });
}

/** Sends the requests to a method, and yields each reply. A failed RPC throws. */
export async function* stream(address: string, name: string, requests: object[], key?: string): AsyncGenerator<Reply> {
  using call = startCall(address, name, key);
  for (const request of requests) call.write(request);
  yield* call.end();
}

/** A failed RPC in the shape of a failed command. It has no `code` unless browserd gave one. */
export function failureOf({ metadata, message }: ServiceError): Reply {
  const decode = (type: string, bytes: Buffer): Reply =>
    (API[`google.rpc.${type}`] as MessageTypeDefinition<object, Reply>).deserialize(bytes);
  const [status] = metadata.get("grpc-status-details-bin") as Buffer[];
  const info = status && decode("ErrorInfo", decode("Status", status).details[0].value);
  return { ...info?.metadata, code: info?.reason, error: message };
}

/** The last reply to one request. */
export async function ask(address: string, name: string, request: object, key?: string): Promise<Reply> {
  let last: Reply = {};
  for await (const reply of stream(address, name, [request], key)) last = reply;
  return last;
}
