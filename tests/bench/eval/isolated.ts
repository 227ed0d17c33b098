// The part of tools/eval that is inside the namespace: starts browserd and plays the episodes.

import { describeMachine } from "../report.ts";
import { startChatServer } from "../scripted/chat-server.ts";
import { PAGE_HOST, servePages } from "../sites/folder-server.ts";
import { startBrowserd } from "../tools/browserd.ts";
import { type Episode, playEpisode } from "./episode.ts";
import { modelEndpoint } from "./model-endpoint.ts";
import { type Options, parseOptions } from "./options.ts";
import { openRelayInside } from "./relay.ts";
import { formatEpisode, formatScores, isSolved } from "./scores.ts";
import { scriptedReply } from "./solver.ts";

const SCRIPTED_NOTE = "Scripted solver: this is not a model's score, and tokens are characters divided by four.";

async function evaluate(options: Options): Promise<void> {
  if (options.relay) await openRelayInside(options.relay, modelEndpoint(options));
  await using solver = options.scripted ? await startChatServer(scriptedReply) : undefined;
  const config = solver?.configFile ?? options.config;
  const origin = await servePages(options.pages);
  await using browserd = await startBrowserd(options.programs, {
    "--allow-private-host": PAGE_HOST,
    ...(config && { "--config": config }),
  });

  const byType = new Map<string, Episode[]>();
  for (const type of options.taskTypes) {
    const episodes: Episode[] = [];
    for (let seed = 1; seed <= options.episodes; seed++) {
      const episode = await playEpisode(browserd, `${origin}/miniwob/${type}.html`, seed, options.settings);
      const { code, error } = episode.run;
      if (code === "MODEL_NOT_AVAILABLE") throw new Error(error);
      console.error(`${type}, seed ${seed}: ${isSolved(episode) ? "solved" : "failed"}${error ? ` (${error})` : ""}`);
      if (options.verbose) console.error(formatEpisode(episode));
      episodes.push(episode);
    }
    byType.set(type, episodes);
  }
  const player = solver ? SCRIPTED_NOTE : `Model: ${options.settings.model ?? "the default"}.`;
  console.log([describeMachine(options.programs.chromium), player, "", formatScores(byType)].join("\n"));
}

try {
  await evaluate(parseOptions());
} catch (error) {
  console.error(`eval: ${(error as Error).message}`);
  process.exitCode = 1;
}
