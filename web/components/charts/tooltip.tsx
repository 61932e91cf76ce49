// What is under the pointer, beside it and inside the window.
import "./tooltip.css";
import type { ComponentChildren } from "preact";

/** In the window's coordinates, as an event's clientX and clientY. */
export interface Point {
  x: number;
  y: number;
}

const OFFSET = 14;

export function Tooltip({ at, children }: { at: Point; children: ComponentChildren }) {
  const { clientWidth, clientHeight } = document.documentElement;
  const side = (position: number, size: number, near: string, far: string) =>
    position < size / 2
      ? { [near]: `${position + OFFSET}px` }
      : { [far]: `${size - position + OFFSET}px` };
  const style = {
    ...side(at.x, clientWidth, "left", "right"),
    ...side(at.y, clientHeight, "top", "bottom"),
  };
  return (
    <div class="tooltip" role="status" style={style}>
      {children}
    </div>
  );
}
