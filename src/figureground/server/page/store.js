// The page's one state. Only the transitions in transitions/ replace it; all else reads it and reacts.

import * as documents from "./transitions/documents.js";
import * as editing from "./transitions/editing.js";
import * as results from "./transitions/results.js";
import * as screen from "./transitions/screen.js";

const transitions = { ...documents, ...editing, ...results, ...screen };

/** @type {State} */
export let state = {
  tab: crypto.getRandomValues(new Uint32Array(2)).join("-"),
  edits: 0,
  source: {
    kind: "none",
    id: "",
    name: "",
    methods: [],
    labels: [],
    formats: [],
    published: true,
    publishing_error: null,
    task: null,
  },
  offline: false,
  wanted: null,
  trail: [],
  doc: null,
  masks: {},
  hypotheses: null,
  stacking: null,
  finished: null,
  preview: null,
  taking: null,
  gesture: null,
  cursor: null,
  size: [1, 1],
  view: { x: 0, y: 0, zoom: 1, fitted: true },
  tool: "box",
  panning: false,
  brush: 8,
  ground: "photo",
  hard: false,
  borders: false,
  method: null,
  label: "",
  finish: {},
  enlarged: false,
  panel: false,
  filters: { search: "", label: "", state: "", max_confidence: "", order: "dataset" },
  grid: null,
  busy: null,
  message: null,
};

/** @type {Set<() => void>} */
const listeners = new Set();
let notifying = false;

/**
 * Apply a transition. Listeners hear of it after the present handler has finished, so none sees half of a change.
 * @template {keyof typeof transitions} Name
 * @param {Name} name
 * @param {Parameters<(typeof transitions)[Name]> extends [unknown, ...infer Rest] ? Rest : []} values
 */
export function dispatch(name, ...values) {
  const transition = /** @type {(state: State, ...values: unknown[]) => Partial<State>} */ (transitions[name]);
  state = { ...state, ...transition(state, ...values) };
  if (notifying) return;
  notifying = true;
  queueMicrotask(() => {
    notifying = false;
    for (const listener of listeners) listener();
  });
}

/** @param {() => void} listener */
export const subscribe = (listener) => listeners.add(listener);

/**
 * Call `listener` whenever one of the selected values has been replaced.
 * @param {(state: State) => unknown[]} select
 * @param {() => void} listener
 */
export function watch(select, listener) {
  /** @type {unknown[]} */
  let last = [];
  subscribe(() => {
    const values = select(state);
    if (values.every((value, index) => value === last[index])) return;
    last = values;
    listener();
  });
}

/**
 * @param {(state: State) => boolean} condition
 * @returns {Promise<void>}
 */
export function until(condition) {
  return new Promise((resolve) => {
    const check = () => {
      if (!condition(state)) return;
      listeners.delete(check);
      resolve();
    };
    subscribe(check);
    check();
  });
}

/** @param {unknown} error */
export const complain = (error) => dispatch("say", error instanceof Error ? error.message : String(error), true);
