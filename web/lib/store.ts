// A value shared by the whole page, which components can follow.
import { useLayoutEffect, useState } from "preact/hooks";

export interface Store<T> {
  get(): T;
  set(value: T): void;
  /** The value, as a hook: the component is drawn again when it changes. */
  use(): T;
}

export function createStore<T>(initial: T): Store<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      listeners.forEach((listener) => listener());
    },
    use() {
      const [, setSeen] = useState(current);
      useLayoutEffect(() => {
        const listener = () => setSeen(current);
        listeners.add(listener);
        listener();
        return () => void listeners.delete(listener);
      }, []);
      return current;
    },
  };
}
