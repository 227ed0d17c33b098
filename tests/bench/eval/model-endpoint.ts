// Where browserd will look for the chosen model, by the rules in docs/models.md.

import { readFileSync } from "node:fs";
import type { Options } from "./options.ts";

export interface Endpoint {
  host: string;
  port: number;
}

interface Config {
  defaultModel?: string;
  models?: Record<string, { api?: string; baseUrl?: string }>;
}

function baseUrlOf({ defaultModel, models = {} }: Config, chosen: string | undefined): string {
  const { env } = process;
  const names = Object.keys(models);
  const name = chosen ?? defaultModel ?? names[0];
  const model = models[name ?? ""];
  if (names.length > 0 && !model) throw new Error(`no model is called "${name}"; choose from ${names.join(", ")}`);
  if (!model && !env.OPENAI_API_KEY && !env.ANTHROPIC_API_KEY)
    throw new Error("give --config FILE or --scripted, or set OPENAI_API_KEY or ANTHROPIC_API_KEY");
  if (model?.baseUrl) return model.baseUrl;
  const isAnthropic = model ? model.api === "anthropic" : (name?.startsWith("claude") ?? !env.OPENAI_API_KEY);
  if (isAnthropic) return env.ANTHROPIC_BASE_URL || "https://api.anthropic.com";
  return env.OPENAI_BASE_URL || "https://api.openai.com";
}

export function modelEndpoint({ config, settings }: Options): Endpoint {
  const url = new URL(baseUrlOf(config ? JSON.parse(readFileSync(config, "utf8")) : {}, settings.model));
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (url.protocol === "https:" ? 443 : 80)),
  };
}
