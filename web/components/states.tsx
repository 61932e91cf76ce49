// What a view shows while it has nothing to show: loading, empty or failed.
import "./states.css";
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { ApiError, asError, NOT_EXPORTED } from "../data/api-error";
import { refreshAll } from "../data/http";
import type { Resource } from "../data/resource";

export type Tone = "good" | "bad" | "warn" | "info";

/** A sentence from the server, in which `this` is code. It is never read as markup. */
export function Sentence({ text }: { text: string }) {
  const parts = text.split(/`([^`]+)`/);
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function Loading({ label = "Loading…" }: { label?: string }) {
  return (
    <div class="state loading" role="status">
      {label}
    </div>
  );
}

/** The children say how to record what is missing. */
export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="state">
      <strong>{title}</strong>
      {children && <div class="state-advice">{children}</div>}
    </div>
  );
}

export function Notice({ tone = "info", children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice notice-${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

export function Problem({ error }: { error: Error }) {
  const firstServerStatus = 500;
  const failure = error instanceof ApiError ? error : undefined;
  const message = <Sentence text={error.message} />;
  if (failure?.code === NOT_EXPORTED) {
    return <Empty title="Not in this exported copy">{message}</Empty>;
  }
  const mayPass = failure && (failure.status === 0 || failure.status >= firstServerStatus);
  return (
    <Notice tone="bad">
      {message} {mayPass && <button onClick={refreshAll}>Try again</button>}
    </Notice>
  );
}

interface LoadedProps<T> {
  resource: Resource<T>;
  children: (data: T) => ComponentChildren;
}

/** <Loaded resource={useResource<T>(path)}>{(data) => …}</Loaded> */
export function Loaded<T>({ resource, children }: LoadedProps<T>) {
  if (resource.error) return <Problem error={resource.error} />;
  if (resource.data === undefined) return <Loading />;
  return <div class={resource.loading ? "stack stale" : "stack"}>{children(resource.data)}</div>;
}

/** Keeps a fault in one view from blanking the page. */
export function Boundary({ children }: { children: ComponentChildren }) {
  const [fault] = useErrorBoundary((error) => console.error(error));
  if (!fault) return <>{children}</>;
  return <Notice tone="bad">This view could not be drawn: {asError(fault).message}</Notice>;
}
