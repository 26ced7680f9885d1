// What follows from the state.

import { differences, furtherHints, isExact, objectOf, sameItems } from "./work.js";

export const PAGE_SIZE = 48;

/** @param {State} state */
export const objects = (state) => state.doc?.work.objects ?? [];

/** @param {State} state */
export const active = (state) => (state.doc ? objectOf(state.doc.work, state.doc.active) : undefined);

/** @param {State} state */
export const toolInHand = (state) => (state.panning ? "pan" : state.tool);

/** @param {State} state */
export const hasDataset = (state) => !["none", "photo"].includes(state.source.kind);

/**
 * The source just after an edit. Only the output of `label` has files that follow its edits.
 * @param {Source} source
 */
export const unpublished = (source) => ({ ...source, published: source.kind !== "dataset", publishing_error: null });

/** @param {State} state */
export const hasFinish = (state) => Object.keys(state.finish).length > 0 && objects(state).length > 0;

/** @type {(state: State, at: Point) => Point} */
export const toPhoto = ({ view }, [x, y]) => [(x - view.x) / view.zoom, (y - view.y) / view.zoom];

/** @type {(state: State, at: Point) => Point} */
export const toScreen = ({ view }, [x, y]) => [x * view.zoom + view.x, y * view.zoom + view.y];

/** @type {(state: State) => Box} */
export const visibleBox = (state) => [...toPhoto(state, [0, 0]), ...toPhoto(state, state.size)];

/**
 * Whether the real cut of an object is on screen, or the reason why there is none.
 * @type {(state: State, object: Item) => boolean}
 */
export function isFine(state, object) {
  const mask = state.masks[object.id];
  return mask?.recipe === object.recipe && mask.fine && mask.soft === !state.hard;
}

/**
 * The brush strokes that the mask on screen lacks, if it lacks nothing else. The page draws these itself.
 * @type {(state: State, object: Item) => Hint[] | null}
 */
export function pendingPaint(state, object) {
  const mask = state.masks[object.id];
  if (mask?.recipe === object.recipe) return [];
  const further = mask?.cut && furtherHints(object.recipe, mask.recipe);
  return further?.every(isExact) ? further : null;
}

/** @type {(state: State, object: Item) => boolean} */
export function needsDraft(state, object) {
  const { base, hints, applied } = object.recipe;
  return !pendingPaint(state, object) && !(base && hints.length === applied);
}

/** @param {State} state */
export const allFine = (state) => objects(state).every((object) => isFine(state, object));

/**
 * The box as it is drawn, which has grown to hold what was kept outside it.
 * @type {(state: State, object: Item) => Box | null}
 */
export function boxOf(state, object) {
  const mask = state.masks[object.id];
  const current = mask && furtherHints(object.recipe, mask.recipe);
  return (current && mask.fine && mask.cut?.prompt_box) || object.recipe.box;
}

/**
 * The recipes that are still to be stacked by ownership, if any.
 * @param {State} state
 */
export function unstacked(state) {
  const recipes = objects(state).map((object) => object.recipe);
  const automatic =
    recipes.length > 1 && !state.doc?.work.ordered && ["none", "photo", "folder"].includes(state.source.kind);
  const wanted = automatic || (state.borders && recipes.length > 0);
  return wanted && !sameItems(recipes, state.stacking?.of ?? []) ? recipes : null;
}

/**
 * The objects from back to front. The panel, the stage and every export use this one order.
 * @param {State} state
 */
export function stacked(state) {
  const order = (!state.doc?.work.ordered && state.stacking?.order) || [];
  const place = (/** @type {Item} */ object) => (order.includes(object.id) ? order.indexOf(object.id) : order.length);
  return objects(state).toSorted((a, b) => place(a) - place(b));
}

/**
 * What the active object's alternatives depend on.
 * @param {State} state
 */
export function hypothesesKey(state) {
  const recipe = active(state)?.recipe;
  return recipe ? JSON.stringify([recipe.box, recipe.method, recipe.background, recipe.select]) : "";
}

/** @param {Doc} doc */
export const isDirty = (doc) => (doc.stored ? differences(doc.saved, doc.work).length > 0 : doc.work !== doc.saved);

/** @param {Doc | null} doc */
export const isSaved = (doc) => !doc || !(isDirty(doc) || doc.sending || doc.travel.length);

/** @param {Doc | null} doc */
export const saveFailure = (doc) => (doc?.failure?.work === doc?.work ? doc?.failure?.text : undefined);

/**
 * The action in a dataset's history that undo, or redo, acts on.
 * @type {(doc: Doc, undone: boolean) => Action | undefined}
 */
export function nextAction(doc, undone) {
  const history = doc.stored?.history ?? [];
  const newestStanding = history.findIndex((action) => !action.undone);
  return undone ? history[newestStanding] : history[(newestStanding < 0 ? history.length : newestStanding) - 1];
}

/** @param {State} state */
export function status(state) {
  if (state.wanted) return "opening";
  if (state.taking || objects(state).some((object) => needsDraft(state, object))) return "cutting";
  return allFine(state) && !unstacked(state) && isSaved(state.doc) && !state.doc?.stale ? "ready" : "finishing";
}
