// Hands uploaded files to an input, and fetches downloads. They travel as bytes, so that no browser needs to share a disk with us.
import { Refusal } from "./bridge";
import { describe } from "./describe";
import { announceChange } from "./editing";

export const FILE_INPUT = "input[type=file]";

interface FileHeader {
  name: string;
  type: string;
}

let parts: Blob[][] = [];

export function forgetFileParts(): void {
  parts = [];
}

export function receiveFilePart({ file, base64 }: { file: number; base64: string }): void {
  parts[file] = [...(parts[file] ?? []), new Blob([Uint8Array.fromBase64(base64)])];
}

export function giveFiles(element: Element | null, headers: FileHeader[]): void {
  const input = element as HTMLInputElement;
  const received = parts;
  parts = [];
  if (headers.length > 1 && !input.multiple) throw new Refusal("bad_value", `${describe(input)} takes one file`, true);
  const transfer = new DataTransfer();
  headers.forEach(({ name, type }, index) => {
    transfer.items.add(new File(received[index] ?? [], name, { type }));
  });
  input.files = transfer.files;
  announceChange(input);
}

/** The file at a URL, or null if it cannot be had. */
export async function fetchFile(url: string): Promise<Blob | null> {
  const response = await fetch(url).catch(() => null);
  return response?.ok ? response.blob().catch(() => null) : null;
}
