// The fields of Execute that the benchmark and the evaluation use.

export interface ExecuteRequest {
  task: string;
  startUrl?: string;
  sessionKey?: string;
  user?: string;
  model?: string;
  maxSteps?: number;
  maxCostUsd?: number;
  timeoutMs?: number;
  noReplay?: boolean;
}

export interface ExecuteResponse {
  answer?: string;
  error?: string;
  code?: string;
  sessionKey?: string;
  steps: number;
  costUsd: number;
  history: { action: string; error?: string; replayed?: boolean }[];
  usage: { modelCalls: number; inputTokens: number; outputTokens: number } | null;
}
