// Downloads for the tools that have no call for them, by the protocol's own events.

import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Delivered } from "./session.ts";

export interface DownloadProgress {
  guid: string;
  state: string;
}

export interface Downloads extends Disposable {
  /** For Browser.setDownloadBehavior. */
  behavior: { behavior: "allowAndName"; downloadPath: string; eventsEnabled: true };
  /** For Browser.downloadProgress. */
  onProgress(progress: DownloadProgress): void;
  /** The download that `start` brings about. */
  after(start: () => Promise<unknown>): Promise<Delivered>;
}

export function watchDownloads(): Downloads {
  const folder = mkdtempDisposableSync(join(tmpdir(), "bench-downloads-"));
  let next = Promise.withResolvers<DownloadProgress>();
  return {
    behavior: { behavior: "allowAndName", downloadPath: folder.path, eventsEnabled: true },
    onProgress(progress: DownloadProgress): void {
      if (progress.state !== "inProgress") next.resolve(progress);
    },
    async after(start: () => Promise<unknown>): Promise<Delivered> {
      next = Promise.withResolvers();
      const [{ guid, state }] = await Promise.all([next.promise, start()]);
      if (state !== "completed") throw new Error(`the download was ${state}`);
      return () => readFileSync(join(folder.path, guid));
    },
    [Symbol.dispose]: () => folder.remove(),
  };
}
