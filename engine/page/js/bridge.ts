// How C++ calls into a bundle: by a function's name, with values for arguments.

/** An expected failure, which reaches the caller with its reason. */
export class Refusal {
  constructor(
    readonly reason: string,
    readonly message: string,
    /** Whether the caller's argument is at fault rather than the page. */
    readonly invalid = false,
  ) {}
}

type Functions = Record<string, (argument: never, ...objects: never[]) => unknown>;

export interface Bridge {
  forJson(name: string, argument: never, ...objects: never[]): string | Promise<string>;
  forObject(name: string, argument: never): unknown;
}

function encodeFailure(error: unknown): string {
  if (error instanceof Refusal) return JSON.stringify({ refusal: error });
  throw error;
}

export function bridgeTo(functions: Functions): Bridge {
  const encode = (value: unknown): string => JSON.stringify({ value });
  return {
    forJson(name, argument, ...objects) {
      try {
        const result = functions[name]?.(argument, ...objects);
        return result instanceof Promise ? result.then(encode, encodeFailure) : encode(result);
      } catch (error) {
        return encodeFailure(error);
      }
    },
    forObject: (name, argument) => functions[name]?.(argument),
  };
}
