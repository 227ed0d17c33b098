// The gRPC service's methods, loaded from the protos.

import { join } from "node:path";
import { type Client, Metadata } from "@grpc/grpc-js";
import { loadSync, type MethodDefinition, type ServiceDefinition } from "@grpc/proto-loader";

const PROTO_ROOT = join(import.meta.dirname, "../../../proto");
const SERVICE = loadSync("browserd/v1/browser.proto", { includeDirs: [PROTO_ROOT], defaults: true })[
  "browserd.v1.Browser"
] as ServiceDefinition;

export function methodNamed(name: string): MethodDefinition<object, object> {
  const method = SERVICE[name];
  if (!method) throw new Error(`the service has no ${name} method`);
  return method;
}

export function unaryMethod<Request extends object, Reply>(
  client: Client,
  name: string,
): (request: Request, key?: string) => Promise<Reply> {
  const { path, requestSerialize, responseDeserialize } = methodNamed(name);
  return (request, key) =>
    new Promise((resolve, reject) => {
      const metadata = new Metadata();
      if (key) metadata.set("authorization", `Bearer ${key}`);
      client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, metadata, (error, reply) =>
        error ? reject(error) : resolve(reply as Reply),
      );
    });
}
