// Where data comes from: the server, or the replies inside an exported file. Views do not know
// which. Paths are relative to the API's root: "reports/ID/tables/kernels?limit=10".
import { embeddedPage, embeddedSource } from "./embedded";
import { httpSource } from "./http";

export interface Source {
  /** False in an exported file, which has only the replies that it was written with. */
  live: boolean;
  /** Whether get() has a chance: always when live. For hiding what an exported file lacks. */
  has(path: string): boolean;
  /** Rejects with an ApiError. */
  get<T>(path: string, signal?: AbortSignal): Promise<T>;
}

export const source: Source = embeddedPage ? embeddedSource(embeddedPage) : httpSource;
