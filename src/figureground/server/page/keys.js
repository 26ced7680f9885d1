// The keyboard.

import * as actions from "./actions.js";
import { addHint, hintAt } from "./gestures.js";
import { byId } from "./panels.js";
import { canvas, fit, HINT_COLOURS, view, zoomAndPan } from "./stage.js";
import { active, changeRecipe, complain, set, state, travel } from "./state.js";

const STEP = 8; // CSS pixels for one press of an arrow.
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const TOOLS = { b: "box", k: "keep", d: "drop", h: "pan" };
const KEYS = {
  a: actions.findMainObject,
  f: () => fit(),
  n: actions.addObject,
  s: actions.save,
  "+": () => zoomAndPan(1.25),
  "=": () => zoomAndPan(1.25),
  "-": () => zoomAndPan(0.8),
  delete: () => actions.removeObject(),
  pageup: () => actions.step(-1),
  pagedown: () => actions.step(1),
};
let toolBeforeSpace = null;

function nudge(direction, resize) {
  if (state.tool === "pan") return zoomAndPan(1, undefined, direction.map((value) => -5 * STEP * value));
  if (state.tool in HINT_COLOURS) {
    const cursor = state.cursor ?? [canvas.clientWidth / 2, canvas.clientHeight / 2];
    return set({ cursor: cursor.map((value, axis) => value + STEP * direction[axis]) });
  }
  const { width, height } = state.photo;
  const before = active().recipe.box ?? [width / 4, height / 4, 0.75 * width, 0.75 * height];
  const box = before.map((value, side) => value + (resize && side < 2 ? 0 : (STEP / view.zoom) * direction[side % 2]));
  if (box[2] > box[0] && box[3] > box[1]) changeRecipe({ box, pick: 1, base: null });
}

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.target.matches("input:not([type=checkbox])") || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "z" && !event.shiftKey) return () => travel("past", "future");
    if (key === "z" || key === "y") return () => travel("future", "past");
    return key === "c" && state.photo && (() => actions.exportAs("clipboard"));
  }
  if (key === "o") return () => byId("file").click();
  if (!state.photo) return;
  if (key in TOOLS) return () => (set({ tool: TOOLS[key] }), canvas.focus());
  if (key in ARROWS) return () => nudge(ARROWS[key], event.shiftKey);
  if (/^\d$/.test(key)) return () => actions.pick(+key || 10);
  if (event.target.matches("button, input")) return KEYS[key];
  if (key === "enter" && state.cursor && state.tool in HINT_COLOURS) return () => addHint(hintAt(state.cursor));
  if (key === " ") return () => ((toolBeforeSpace ??= state.tool), set({ tool: "pan" }));
  return KEYS[key];
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    Promise.resolve(action()).catch(complain);
  });
  addEventListener("keyup", (event) => {
    if (event.key !== " " || !toolBeforeSpace) return;
    set({ tool: toolBeforeSpace });
    toolBeforeSpace = null;
  });
}
