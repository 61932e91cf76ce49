// Light or dark: the system's choice, until the reader makes another.
import { createStore } from "./store";

export type Theme = "light" | "dark";

const STORAGE_KEY = "perfdeck-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): Theme => (systemIsDark.matches ? "dark" : "light");
const theme = createStore(systemTheme());

/** Storage throws where the browser's settings block it; the choice then lasts for this visit. */
function withStorage<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

function apply(next: Theme): void {
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

function applyPreferred(): void {
  const saved = withStorage((storage) => storage.getItem(STORAGE_KEY));
  apply(saved === "light" || saved === "dark" ? saved : systemTheme());
}

applyPreferred();
systemIsDark.addEventListener("change", applyPreferred);

/** Canvas code lists the result among its dependencies, to be drawn again when it changes. */
export const useTheme = theme.use;

export function toggleTheme(): void {
  const next = theme.get() === "dark" ? "light" : "dark";
  withStorage((storage) =>
    next === systemTheme() ? storage.removeItem(STORAGE_KEY) : storage.setItem(STORAGE_KEY, next),
  );
  apply(next);
}

/** The present value of a token of styles/tokens.css, for a canvas: token("--muted"). */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
