// Each command that loads a page or moves a file, with what it must give.

import { generatedPage } from "../sites/generated.ts";
import { pythonDoc } from "../sites/pages.ts";
import { NETWORK_LABELS, NETWORKS } from "../sites/sites.ts";
import { twiceIfFloorAllows } from "../targets.ts";
import type { Delivered, Session } from "../tools/session.ts";
import { VIEWPORT } from "../tools/tool.ts";
import { digestOf, digestOfGenerated, uploadedDigest, uploadFile } from "./files.ts";
import type { Stage, Trial } from "./stage.ts";

const ARTICLE = pythonDoc("library/heapq");
const ARTICLE_START = "Heap queue algorithm";
const ARTICLE_END = "Please donate";
const FILE_BYTES = 1_000_000;
const SLOW_TURNS = 3;

const lastPictures = new WeakMap<Session, string>();

function bytesOf(file: unknown): Buffer {
  return Buffer.from((file as Delivered)());
}

function screenshotTrial(name: string, fullPage: boolean): Trial {
  return {
    name,
    turns: SLOW_TURNS,
    goal: twiceIfFloorAllows,
    // So that no tool can give an earlier picture.
    prepare: (session, turn) =>
      session.evaluate(`document.querySelector("h1").style.color = "hsl(${turn * 17} 90% 30%)"`),
    run: (session) => session.screenshot(fullPage),
    async observe(session: Session, file: unknown): Promise<string> {
      const png = bytesOf(file);
      const isNew = lastPictures.get(session) !== digestOf(png);
      lastPictures.set(session, digestOf(png));
      const height = Number(
        await session.evaluate(`"" + ${fullPage ? "document.documentElement.scrollHeight" : VIEWPORT.height}`),
      );
      const fit = Math.abs(png.readUInt32BE(20) - height) <= 1 ? "whole" : `${png.readUInt32BE(20)} of ${height} high`;
      return `${isNew ? "new" : "old"} ${png.toString("latin1", 1, 4)}, ${png.readUInt32BE(16)} wide, ${fit}`;
    },
    expected: () => `new PNG, ${VIEWPORT.width} wide, whole`,
  };
}

function describePdf(pdf: string): string {
  const pages = pdf.match(/\/Type \/Page\b/g)?.length ?? 0;
  return pdf.startsWith("%PDF") && pdf.trimEnd().endsWith("%%EOF") && pages >= 4 ? "whole" : `${pages} pages`;
}

function describeMarkdown(markdown: string): string {
  const parts = [
    new RegExp(`^# .*${ARTICLE_START}`, "m"),
    /\]\(\S*bisect\.html/,
    /def heapsort/,
    new RegExp(ARTICLE_END),
  ];
  const missing = parts.find((part) => !part.test(markdown));
  return missing ? `without ${missing}` : "whole";
}

const DOCUMENT: Stage = {
  page: ARTICLE,
  trials: [
    screenshotTrial("screenshot", false),
    screenshotTrial("screenshot of the whole page", true),
    {
      name: "PDF",
      turns: SLOW_TURNS,
      goal: twiceIfFloorAllows,
      run: (session) => session.pdf(),
      observe: (_, file) => Promise.resolve(describePdf(bytesOf(file).toString("latin1"))),
      expected: () => "whole",
    },
    {
      name: "markdown",
      needs: "markdown",
      goal: twiceIfFloorAllows,
      run: async (session) => await session.markdown?.(),
      observe: (_, markdown) => Promise.resolve(describeMarkdown(markdown as string)),
      expected: () => "whole",
    },
    ...NETWORKS.map(
      (network): Trial => ({
        name: `navigate to a new site, ${NETWORK_LABELS[network]}`,
        turns: SLOW_TURNS,
        prepare: (session) => session.evaluate(`document.title = "Left behind"`),
        run: (session, _, sites) => session.navigate(sites.onNewSite(ARTICLE.path, network), ARTICLE),
        observe: (session) =>
          session.evaluate(`document.readyState + " " + document.title.includes("${ARTICLE_START}")`),
        expected: () => "complete true",
      }),
    ),
  ],
};

const FILES: Stage = {
  page: generatedPage("files", FILE_BYTES),
  trials: [
    {
      name: "download, 1 MB",
      turns: SLOW_TURNS,
      run: (session) => session.download("#download"),
      observe: (_, file) => Promise.resolve(digestOf(bytesOf(file))),
      expected: () => digestOfGenerated(FILE_BYTES),
    },
    {
      name: "upload, 1 MB",
      prepare: (session) => session.evaluate(`document.querySelector("#upload").value = ""`),
      run: (session) => session.upload("#upload", uploadFile(FILE_BYTES)),
      observe: (session) => uploadedDigest(session, "#upload"),
      expected: () => digestOfGenerated(FILE_BYTES),
    },
  ],
};

export const OUTPUT_STAGES: readonly Stage[] = [DOCUMENT, FILES];
