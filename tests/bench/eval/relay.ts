// The one way out of the namespace: bytes to the model's host and port, over a Unix socket.
// Nothing is decrypted, so browserd uses its configuration unchanged and checks the certificate itself.

import { createSocket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, createServer, type ListenOptions, type NetConnectOpts } from "node:net";
import type { Endpoint } from "./model-endpoint.ts";

const DNS_HEADER_BYTES = 12;
const DNS_TYPE_A = 1;
// The name in the question, type A, class IN, 60 seconds, 127.0.0.1.
const LOOPBACK_RECORD = Buffer.from([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1]);

/** Lasts as long as the process, without keeping it alive. */
async function forward(from: ListenOptions, to: NetConnectOpts): Promise<void> {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect(to);
    near.on("error", () => far.destroy());
    far.on("error", (error) => {
      console.error(`eval: the connection to the model failed: ${error.message}`);
      near.destroy();
    });
    near.unref().pipe(far.unref()).pipe(near);
  });
  await once(server.listen(from).unref(), "listening");
}

function answerWithLoopback(query: Buffer): Buffer {
  const nameEnd = query.indexOf(0, DNS_HEADER_BYTES) + 1;
  const wantsIpv4 = query[nameEnd] === 0 && query[nameEnd + 1] === DNS_TYPE_A;
  const flagsAndCounts = Buffer.from([0x81, 0x80, 0, 1, 0, wantsIpv4 ? 1 : 0, 0, 0, 0, 0]);
  const question = query.subarray(DNS_HEADER_BYTES, nameEnd + 4);
  return Buffer.concat([query.subarray(0, 2), flagsAndCounts, question, ...(wantsIpv4 ? [LOOPBACK_RECORD] : [])]);
}

export function openRelayOutside(socket: string, model: Endpoint): Promise<void> {
  return forward({ path: socket }, { ...model, noDelay: true });
}

export async function openRelayInside(socket: string, { host, port }: Endpoint): Promise<void> {
  const names = createSocket("udp4").unref();
  names.on("message", (query, asker) => names.send(answerWithLoopback(query), asker.port, asker.address));
  await once(names.bind(53, "127.0.0.1"), "listening");
  const { address } = await lookup(host);
  if (!/^(127\.|::1$)/.test(address))
    throw new Error(`${address} cannot be relayed: give the model's server a DNS name, or forward a local port to it`);
  await forward({ host: address, port }, { path: socket });
}
