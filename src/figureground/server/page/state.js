// The editor's state, and its history. Each change of `work` makes a new object, so that old ones can be undone to.

import { remember } from "./storage.js";

const COLOURS = ["#ffc400", "#22d3ee", "#f472b6", "#a3e635", "#fb923c", "#a78bfa"];
const MAX_UNDO = 200;

export const state = {
  photo: null, // {id, width, height, picture, source, key}
  work: null, // {objects: back to front, each {id, placed, recipe}; active: an id; ordered: by hand}
  past: [],
  future: [],
  masks: new Map(), // By object id: {picture, box, confidence, recipe, soft}
  hypotheses: { of: "", list: [] },
  ticks: [],
  folder: { review: false, entries: [] },
  tool: "box",
  ground: "photo",
  borders: false,
  brush: 7,
  stroke: null, // The hint being drawn.
  cursor: null,
  dragging: false,
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
export function set(values = {}) {
  Object.assign(state, values);
  for (const listener of listeners) listener();
}

let fading;
export function say(text, kind = "") {
  Object.assign(document.getElementById("message"), { textContent: text, className: kind });
  clearTimeout(fading);
  fading = setTimeout(() => text && say(""), kind ? 9000 : 4000);
}
export const complain = (error) => say(error.message, "error");

export const colourOf = (object) => COLOURS[(object.id - 1) % COLOURS.length];
export const active = () => state.work.objects.find((object) => object.id === state.work.active);
export const placed = () => state.work?.objects.filter((object) => object.placed) ?? [];

export function withNewObject(work = { objects: [], ordered: false }, recipe = null) {
  const id = Math.max(0, ...work.objects.map((object) => object.id)) + 1;
  const fresh = { name: `Object ${id}`, box: null, method: "network", background: "outside", pick: 1, hints: [] };
  const object = { id, placed: Boolean(recipe), recipe: { ...fresh, ...recipe, method: "network" } };
  return { ...work, objects: [...work.objects, object], active: id };
}

export function store() {
  const { photo, work, past, future } = state;
  remember(`work:${photo.key}`, { work, past, future }).catch(complain);
}

/** Make the present work the one that the next undo returns to. */
export function checkpoint() {
  Object.assign(state, { past: [...state.past.slice(-MAX_UNDO), state.work], future: [] });
}

export function change(work, { undoable = true } = {}) {
  if (undoable) checkpoint();
  set({ work: { ...state.work, ...work } });
  if (!state.dragging) store();
}

export function changeRecipe(values, { place = true, id = state.work.active, ...options } = {}) {
  const edited = (object) => ({ ...object, placed: object.placed || place, recipe: { ...object.recipe, ...values } });
  change({ objects: state.work.objects.map((object) => (object.id === id ? edited(object) : object)) }, options);
}

export function travel(from, to) {
  if (!state[from].length) return;
  set({ work: state[from].at(-1), [from]: state[from].slice(0, -1), [to]: [...state[to], state.work] });
  store();
}
