// The keyboard. A key that the focused control has a use for is left to it.

import * as actions from "./actions.js";
import { active, hasDataset, PAGE_SIZE, toPhoto } from "./selectors.js";
import { brushRadius, isOnPhoto, pixelAt } from "./stage/gestures.js";
import { dispatch, state } from "./store.js";
import { PLAIN_RECIPE } from "./work.js";

const STEP = 8; // CSS pixels for one press of an arrow.
const TYPING = "select, input:not([type=checkbox], [type=range], [type=color], [type=file])";
/** @type {Record<string, Point>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
/** @type {Record<string, Tool>} */
const TOOLS = { b: "box", k: "keep", d: "drop", p: "add", e: "erase", h: "pan" };

/** @typedef {(event: KeyboardEvent) => unknown} Shortcut */

/** @param {string} id */
const focus = (id) => document.getElementById(id)?.focus();

/** @type {Record<string, Shortcut>} */
const ON_PHOTO = {
  a: () => dispatch("addMainObject"),
  f: () => dispatch("fit"),
  g: () => hasDataset(state) && dispatch("showGrid", "photos"),
  l: () => focus("name"),
  m: () => hasDataset(state) && dispatch("showGrid", "objects"),
  n: actions.startNewObject,
  s: (event) => event.repeat || actions.approveAndGoOn(),
  t: (event) => actions.track(event.shiftKey),
  v: () => dispatch("toggleApproval"),
  ",": () => dispatch("selectNext", -1),
  ".": () => dispatch("selectNext", 1),
  "[": () => dispatch("set", { brush: Math.max(1, state.brush - 2) }),
  "]": () => dispatch("set", { brush: Math.min(60, state.brush + 2) }),
  "+": () => dispatch("zoomAndPan", 1.25),
  "=": () => dispatch("zoomAndPan", 1.25),
  "-": () => dispatch("zoomAndPan", 0.8),
  delete: () => dispatch("removeObject"),
  escape: () => dispatch("set", { gesture: null, enlarged: false, panel: false }),
  pageup: () => dispatch("step", -1),
  pagedown: () => dispatch("step", 1),
};

/** @type {(by: number) => Shortcut} */
const turnPage = (by) => () => {
  const { grid } = state;
  const offset = (grid?.offset ?? 0) + by * PAGE_SIZE;
  if (grid && offset >= 0 && offset < (grid.page?.total ?? Infinity)) dispatch("showGrid", grid.of, offset);
};

/** @type {Record<string, Shortcut>} */
const ON_GRID = {
  g: () => dispatch("showGrid", "photos"),
  m: () => dispatch("showGrid", "objects"),
  s: (event) => event.repeat || actions.approveGrid(),
  "/": () => focus("search"),
  escape: () => dispatch("closeGrid"),
  pageup: turnPage(-1),
  pagedown: turnPage(1),
};

/** @type {(direction: Point, shift: boolean) => void} */
function nudge([dx, dy], shift) {
  focus("stage");
  const [x, y] = state.cursor ?? [state.size[0] / 2, state.size[1] / 2];
  const step = Math.max(1, Math.round(STEP / state.view.zoom));
  if (state.tool === "pan") dispatch("zoomAndPan", 1, undefined, [-5 * STEP * dx, -5 * STEP * dy]);
  else if (state.tool === "box" && active(state)?.recipe.box && !state.doc?.preselected)
    dispatch("nudgeBox", [step * dx, step * dy], shift);
  else dispatch("set", { cursor: [x + STEP * dx * (shift ? 5 : 1), y + STEP * dy * (shift ? 5 : 1)] });
}

/** Enter does what a click does. With Shift, it starts a box there. @param {boolean} shift */
function press(shift) {
  const { tool, method } = state;
  const [x, y] = state.cursor ?? [state.size[0] / 2, state.size[1] / 2];
  const point = pixelAt([x, y]);
  if (tool === "pan" || !isOnPhoto(point)) return;
  if (tool !== "box")
    return actions.applyHint({
      kind: tool,
      points: [point],
      radius: tool === "add" || tool === "erase" ? brushRadius() : 0,
    });
  if (!shift) return actions.take(point);
  dispatch("addObject", {
    ...PLAIN_RECIPE,
    method,
    box: [...point, ...toPhoto(state, [x + 10 * STEP, y + 10 * STEP])],
  });
}

/**
 * Move the focus to the nearest of `buttons` in a direction.
 * @type {(buttons: NodeListOf<HTMLElement>, direction: Point) => void}
 */
function moveFocus(buttons, [dx, dy]) {
  const list = [...buttons];
  const columns = list.filter(
    (button) => button.getBoundingClientRect().top === list[0].getBoundingClientRect().top,
  ).length;
  const index = list.findIndex(
    (button) => button.parentElement?.matches("li:focus-within") || button.matches(":focus"),
  );
  list[index < 0 ? 0 : index + dx + dy * columns]?.focus();
}

/** @type {(event: KeyboardEvent, target: Element) => Shortcut | false | undefined} */
function shortcutFor(event, target) {
  const [key, menu] = [event.key.toLowerCase(), document.querySelector(":popover-open")];
  const arrow = ARROWS[key];
  if (target.matches(TYPING)) return key === "escape" && !menu && (() => focus(state.grid ? "grid" : "stage"));
  if (event.altKey && !event.ctrlKey && key.length > 1) return;
  if (menu) return arrow && (() => moveFocus(menu.querySelectorAll("button:enabled"), arrow));
  if ((event.ctrlKey || event.metaKey) && !event.altKey) {
    if (state.grid) return key === "z" && actions.undoGridApproval;
    if (key === "z" || key === "y") return () => dispatch("travel", key === "z" && !event.shiftKey);
    return key === "c" && !getSelection()?.toString() && (() => actions.exportPhoto("clipboard"));
  }
  if (state.grid) return arrow ? () => moveFocus(document.querySelectorAll("#grid .open"), arrow) : ON_GRID[key];
  if (key === "o") return () => document.getElementById("file")?.click();
  if (!state.doc) return;
  if (key in TOOLS) {
    return () => {
      dispatch("setTool", TOOLS[key]);
      focus("stage");
    };
  }
  if (/^\d$/.test(key)) return () => dispatch("pick", Number(key) || 10);
  const onControl = target.matches("button, input, summary");
  // With the pointer on the photo, Space is for panning, whatever has the focus.
  if (key === " ") return (!onControl || state.cursor !== null) && (() => dispatch("set", { panning: true }));
  if (arrow) return !target.matches("input") && (() => nudge(arrow, event.shiftKey));
  if (key === "enter") return !onControl && (() => press(event.shiftKey));
  return ON_PHOTO[key];
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const shortcut = shortcutFor(event, /** @type {Element} */ (event.target));
    if (!shortcut) return;
    event.preventDefault();
    shortcut(event);
  });
  addEventListener("keyup", (event) => {
    if (event.key !== " " || !state.panning) return;
    event.preventDefault();
    dispatch("set", { panning: false });
  });
  addEventListener("blur", () => dispatch("set", { panning: false }));
}
