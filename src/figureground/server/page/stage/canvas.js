// Small pieces that both of the stage's canvases use. They draw in device pixels.

import { toScreen } from "../selectors.js";

/** @param {HTMLElement | null} canvas */
export const contextOf = (canvas = document.createElement("canvas")) =>
  /** @type {CanvasRenderingContext2D} */ (/** @type {HTMLCanvasElement} */ (canvas).getContext("2d"));

/** @type {(context: CanvasRenderingContext2D, state: State) => void} */
export function clear(context, state) {
  const [width, height] = state.size.map((length) => Math.max(1, Math.round(length * devicePixelRatio)));
  if (context.canvas.width !== width || context.canvas.height !== height)
    Object.assign(context.canvas, { width, height });
  context.reset();
  context.lineCap = context.lineJoin = "round";
}

/** @type {(state: State, point: Point) => Point} */
export const toDevice = (state, point) =>
  /** @type {Point} */ (toScreen(state, point).map((value) => value * devicePixelRatio));

/**
 * A box of the photo as x, y, width and height. Its edges are whole pixels, so that tiles meet without a seam.
 * @type {(state: State, box: Box) => Box}
 */
export function rectangle(state, [x0, y0, x1, y1]) {
  const [left, top, right, bottom] = [...toDevice(state, [x0, y0]), ...toDevice(state, [x1, y1])].map(Math.round);
  return [left, top, right - left, bottom - top];
}

/** @type {(context: CanvasRenderingContext2D, points: Point[], colour: string, width: number) => void} */
export function line(context, points, colour, width) {
  context.beginPath();
  for (const point of points) context.lineTo(...point);
  if (points.length === 1) context.lineTo(points[0][0] + 0.01, points[0][1]);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.stroke();
}

/** @type {(context: CanvasRenderingContext2D, state: State, hint: Hint, colour: string) => void} */
export function stroke(context, state, { points, radius }, colour) {
  const centres = points.map(([x, y]) => toDevice(state, [x + 0.5, y + 0.5]));
  line(context, centres, colour, 2 * radius * state.view.zoom * devicePixelRatio);
}

/**
 * Draw at most once a frame.
 * @param {() => void} draw
 */
export function perFrame(draw) {
  let requested = false;
  return () => {
    if (requested) return;
    requested = true;
    requestAnimationFrame(() => {
      requested = false;
      draw();
    });
  };
}
