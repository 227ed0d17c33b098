// Tells whether a generated file arrived whole.

import { hash } from "node:crypto";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generatedFile } from "../sites/generated.ts";
import { elementSource } from "../tools/peer.ts";
import type { Session } from "../tools/session.ts";

const paths = new Map<number, string>();

export function digestOf(bytes: Uint8Array): string {
  return hash("sha256", bytes);
}

export function digestOfGenerated(size: number): string {
  return digestOf(generatedFile(size));
}

/** The path of a generated file, which is written on first use and lasts as long as the process. */
export function uploadFile(size: number): string {
  if (!paths.has(size)) {
    const folder = mkdtempDisposableSync(join(tmpdir(), "bench-upload-"));
    process.once("exit", folder.remove);
    writeFileSync(join(folder.path, "cargo.bin"), generatedFile(size));
    paths.set(size, join(folder.path, "cargo.bin"));
  }
  return paths.get(size) as string;
}

/** Of the file in an input, as the page reads it. */
export function uploadedDigest(session: Session, selector: string): Promise<string> {
  return session.evaluate(`${elementSource(selector)}.files[0].arrayBuffer()
    .then((bytes) => crypto.subtle.digest("SHA-256", bytes)).then((digest) => new Uint8Array(digest).toHex())`);
}
