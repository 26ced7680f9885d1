// Mouse, pen and touch on the stage. A gesture changes the work only when it ends as it began, with one pointer.

import { applyHint, take } from "../actions.js";
import { active, toolInHand, toPhoto } from "../selectors.js";
import { dispatch, state } from "../store.js";
import { PLAIN_RECIPE } from "../work.js";
import { distance, handleAt } from "./hits.js";

// In CSS pixels. Between the first two, a press with the box tool is a slip, and does nothing.
const CLICK = 3;
const DRAG = 12;
const SMART_CLICK = 6; // A smart click may wander this far before it is a stroke.
const THINNEST_BOX = 4;
const MAX_STROKE_POINTS = 5000;

/** @typedef {{move: (at: Point, from: Point) => void, end?: () => void}} Gesture */

/** @type {Map<number, Point>} */
const pointers = new Map();
/** @type {Gesture | null} */
let gesture = null;

/** @type {(at: Point) => Point} */
function cornerAt(at) {
  const [[x, y], photo] = [toPhoto(state, at).map(Math.round), state.doc?.photo];
  return [Math.max(0, Math.min(x, photo?.width ?? 0)), Math.max(0, Math.min(y, photo?.height ?? 0))];
}

/** @type {(at: Point) => Point} */
export const pixelAt = (at) => /** @type {Point} */ (toPhoto(state, at).map(Math.floor));

/** @type {(point: Point, reach?: number) => boolean} */
export function isOnPhoto([x, y], reach = 0) {
  const { width = 0, height = 0 } = state.doc?.photo ?? {};
  return x >= -reach && y >= -reach && x < width + reach && y < height + reach;
}

/** The brush's radius in the photo's pixels; at least one pixel wide. */
export const brushRadius = () => Math.max(0.5, state.brush / state.view.zoom);

/** @type {(start: Point, touch: boolean) => Gesture} */
function boxGesture(start, touch) {
  const handle = handleAt(state, start, touch ? 22 : 10);
  const corners = handle ? [...handle.box] : [...cornerAt(start), ...cornerAt(start)];
  const select = state.doc?.stored ? "one" : "auto";
  const from = handle ? { ...active(state)?.recipe, base: null, applied: 0 } : { method: state.method, select };
  let furthest = 0;
  return {
    move(at) {
      furthest = Math.max(furthest, distance(at, start));
      if (furthest < DRAG) return;
      for (const side of handle?.sides ?? [2, 3]) corners[side] = cornerAt(at)[side % 2];
      const [x0, y0, x1, y1] = corners;
      const thick = Math.min(Math.abs(x1 - x0), Math.abs(y1 - y0)) * state.view.zoom >= THINNEST_BOX;
      /** @type {Box} */
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
      dispatch("set", { gesture: thick ? { recipe: { ...PLAIN_RECIPE, ...from, box } } : {} });
    },
    end() {
      const recipe = state.gesture?.recipe;
      if (recipe?.box && handle) dispatch("setBox", recipe.box);
      else if (recipe) dispatch("addObject", recipe);
      else if (!handle && furthest <= (touch ? SMART_CLICK : CLICK) && isOnPhoto(pixelAt(start))) take(pixelAt(start));
    },
  };
}

/** @type {(start: Point, kind: HintKind) => Gesture} */
function strokeGesture(start, kind) {
  const [smart, radius] = [kind === "keep" || kind === "drop", brushRadius()];
  /** @type {Hint} */
  let stroke = { kind, points: [pixelAt(start)], radius: smart ? 0 : radius };
  dispatch("set", { gesture: { stroke } });
  return {
    move(at) {
      const still = stroke.radius ? `${pixelAt(at)}` === `${stroke.points.at(-1)}` : distance(at, start) < SMART_CLICK;
      if (still || stroke.points.length === MAX_STROKE_POINTS) return;
      stroke = { kind, points: [...stroke.points, pixelAt(at)], radius };
      dispatch("set", { gesture: { stroke } });
    },
    end() {
      if (stroke.points.some((point) => isOnPhoto(point, Math.floor(stroke.radius)))) applyHint(stroke);
    },
  };
}

/** @type {Gesture} */
const panGesture = { move: (at, from) => dispatch("zoomAndPan", 1, at, [at[0] - from[0], at[1] - from[1]]) };

/** @type {(at: Point, from: Point, other: Point) => void} */
function pinch(at, from, other) {
  const factor = distance(at, other) / Math.max(1, distance(from, other));
  const between = /** @type {Point} */ ([(from[0] + other[0]) / 2, (from[1] + other[1]) / 2]);
  dispatch("zoomAndPan", factor, between, [(at[0] - from[0]) / 2, (at[1] - from[1]) / 2]);
}

/** @param {HTMLCanvasElement} canvas */
export function listenToPointers(canvas) {
  /** @type {(event: MouseEvent) => Point} */
  const position = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  /** @param {PointerEvent} event */
  const finish = (event) => {
    if (!pointers.delete(event.pointerId) || pointers.size) return;
    if (event.type === "pointerup" && state.gesture) gesture?.end?.();
    dispatch("set", { gesture: null, ...(event.pointerType === "touch" ? { cursor: null } : {}) });
  };
  canvas.addEventListener("pointerdown", (event) => {
    const [at, tool] = [position(event), toolInHand(state)];
    canvas.setPointerCapture(event.pointerId);
    canvas.focus();
    pointers.set(event.pointerId, at);
    dispatch("set", { gesture: {} });
    if (pointers.size > 1 || event.button || tool === "pan") gesture = panGesture;
    else gesture = tool === "box" ? boxGesture(at, event.pointerType === "touch") : strokeGesture(at, tool);
  });
  canvas.addEventListener("pointermove", (event) => {
    const [at, from] = [position(event), pointers.get(event.pointerId)];
    dispatch("set", { cursor: at });
    if (!from) return;
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, at);
    if (other) pinch(at, from, other);
    else if (state.gesture) gesture?.move(at, from); // Escape, or another photo, has ended it otherwise.
  });
  canvas.addEventListener("pointerup", finish);
  canvas.addEventListener("pointercancel", finish);
  canvas.addEventListener("pointerleave", () => dispatch("set", { cursor: null }));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 33 : 1);
    dispatch("zoomAndPan", Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), position(event));
  });
  new ResizeObserver(() => canvas.clientWidth && dispatch("resize", [canvas.clientWidth, canvas.clientHeight])).observe(
    canvas,
  );
}
