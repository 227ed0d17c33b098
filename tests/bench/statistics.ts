export interface Spread {
  median: number;
  lowest: number;
  highest: number;
}

export function median(samples: readonly number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export function spread(samples: readonly number[]): Spread {
  return { median: median(samples), lowest: Math.min(...samples), highest: Math.max(...samples) };
}
