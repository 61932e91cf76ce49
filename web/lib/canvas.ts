// Drawing on a canvas at the screen's own resolution.
import { token } from "./theme";

const FONT_SIZE = 12;

export const canvasFont = (size = FONT_SIZE) => `${size}px ${token("--font")}`;

/** Sizes and clears `canvas`; the context that it returns draws in CSS pixels. */
export function prepareCanvas(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
): CanvasRenderingContext2D {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = canvasFont();
  context.textBaseline = "middle";
  return context;
}

/** As much of `label` as fits in `width` pixels; "" when too little would be left to read. */
export function fitLabel(context: CanvasRenderingContext2D, label: string, width: number): string {
  const fewestCharacters = 3;
  const fullWidth = context.measureText(label).width;
  if (fullWidth <= width) return label;
  const count = Math.floor((label.length * width) / fullWidth) - 2;
  return count < fewestCharacters ? "" : `${label.slice(0, count)}…`;
}
