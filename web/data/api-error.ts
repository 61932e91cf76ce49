// A request that failed, in the server's words.

export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: string,
    /** The HTTP status, or 0 when no server answered. */
    readonly status = 0,
    /** The whole reply, when it was JSON. */
    readonly reply?: unknown,
  ) {
    super(message);
  }
}

/** The code of a request for something that an exported file does not hold. */
export const NOT_EXPORTED = "not_exported";

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
