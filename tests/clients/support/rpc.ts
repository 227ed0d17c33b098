// Any RPC by its name. Fields are in camel case (`sessionOpen`), and enum values have their proto names.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { loadSync, type ServiceDefinition } from "@grpc/proto-loader";
import { ROOT } from "./programs.ts";

const PROTOS = join(ROOT, "proto");
const API = loadSync(
  readdirSync(join(PROTOS, "browserd/v1")).map((name) => `browserd/v1/${name}`),
  { includeDirs: [PROTOS], enums: String },
);

// biome-ignore lint/suspicious/noExplicitAny: the messages are loaded at run time.
export type Reply = Record<string, any>;

/** Sends the requests to a method such as "Browser/Command", and yields each reply. A failed RPC throws. */
export async function* stream(address: string, name: string, requests: object[], key?: string): AsyncGenerator<Reply> {
  const [service, method = ""] = name.split("/");
  const definition = (API[`browserd.v1.${service}`] as ServiceDefinition | undefined)?.[method];
  if (!definition) throw new Error(`the API has no ${name}`);
  const metadata = new Metadata();
  if (key) metadata.set("authorization", `Bearer ${key}`);
  const client = new Client(address, credentials.createInsecure());
  const { path, requestSerialize, responseDeserialize } = definition;
  const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
  try {
    for (const request of requests) call.write(request);
    yield* call.end();
  } finally {
    call.on("error", () => {}).cancel();
    client.close();
  }
}

/** The last reply to one request. */
export async function ask(address: string, name: string, request: object, key?: string): Promise<Reply> {
  let last: Reply = {};
  for await (const reply of stream(address, name, [request], key)) last = reply;
  return last;
}
