// Mouse, pen and touch on the stage.

import { canvas, handles, HINT_COLOURS, redraw, toPhoto, view, zoomAndPan } from "./stage.js";
import { active, changeRecipe, checkpoint, say, set, state, store } from "./state.js";

const SLOP = 4; // CSS pixels that a click may wander.
const MAX_STROKE_POINTS = 5000;
const pointers = new Map();
let gesture = null; // {move(at, from), end()}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const position = (event) => [event.offsetX, event.offsetY];

function inPhoto(at, inset = 0) {
  const limits = [state.photo.width - inset, state.photo.height - inset];
  return toPhoto(...at).map((value, axis) => Math.min(limits[axis], Math.max(0, Math.round(value - inset / 2))));
}

function handleAt(at, reach) {
  const { box } = active().recipe;
  const near = state.tool === "box" && box ? handles(box).filter((handle) => distance(handle.at, at) < reach) : [];
  return near.sort((a, b) => distance(a.at, at) - distance(b.at, at))[0];
}

function boxGesture(start, reach) {
  const handle = handleAt(start, reach);
  const corners = handle ? [...active().recipe.box] : [...inPhoto(start), ...inPhoto(start)];
  let moved = false;
  return {
    move(at) {
      if (!moved && distance(at, start) < SLOP) return;
      for (const side of handle?.sides ?? [2, 3]) corners[side] = inPhoto(at)[side % 2];
      const [x0, y0, x1, y1] = corners;
      if (x0 === x1 || y0 === y1) return;
      if (!moved) checkpoint();
      moved = true;
      const box = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
      changeRecipe({ box, pick: 1, base: null, ...(handle ? {} : { hints: [] }) }, { undoable: false });
    },
    end: () => (moved ? store() : say("Drag a box round the object.")),
  };
}

export function hintAt(at) {
  return { kind: state.tool, points: [inPhoto(at, 1)], radius: 0 };
}

export function addHint(hint) {
  if (!active().placed) return say("Draw a box first, or press Auto.");
  changeRecipe({ hints: [...active().recipe.hints, hint] });
}

function brushGesture(start) {
  const stroke = (state.stroke = hintAt(start));
  let last = start;
  return {
    move(at) {
      if (distance(at, last) < SLOP || stroke.points.length === MAX_STROKE_POINTS) return;
      stroke.points.push(inPhoto((last = at), 1));
      stroke.radius = state.brush / view.zoom;
    },
    end: () => addHint(stroke),
  };
}

const panGesture = { move: (at, from) => zoomAndPan(1, at, [at[0] - from[0], at[1] - from[1]]), end() {} };

function pinch(at, from, other) {
  const factor = distance(at, other) / Math.max(1, distance(from, other));
  zoomAndPan(factor, [(at[0] + other[0]) / 2, (at[1] + other[1]) / 2], [(at[0] - from[0]) / 2, (at[1] - from[1]) / 2]);
}

function finish(event) {
  if (!pointers.delete(event.pointerId) || pointers.size) return;
  Object.assign(state, { dragging: false, stroke: null });
  if (event.type === "pointerup") gesture.end();
  if (event.pointerType === "touch") state.cursor = null;
  set();
}

export function listenToPointers() {
  canvas.addEventListener("pointerdown", (event) => {
    const at = position(event);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    state.stroke = null;
    if (pointers.size > 1 || event.button || state.tool === "pan") gesture = { ...panGesture, end: store };
    else gesture = state.tool in HINT_COLOURS ? brushGesture(at) : boxGesture(at, event.pointerType === "touch" ? 22 : 10);
    set({ dragging: true });
  });
  canvas.addEventListener("pointermove", (event) => {
    const [at, from] = [position(event), pointers.get(event.pointerId)];
    state.cursor = at;
    canvas.style.cursor = state.tool === "pan" ? "grab" : handleAt(at, 10) ? "move" : "crosshair";
    if (from) {
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, at);
      if (other) pinch(at, from, other);
      else gesture.move(at, from);
    }
    if (state.tool in HINT_COLOURS) redraw();
  });
  canvas.addEventListener("pointerup", finish);
  canvas.addEventListener("pointercancel", finish);
  canvas.addEventListener("pointerleave", () => ((state.cursor = null), redraw()));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoomAndPan(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), position(event));
  });
}
