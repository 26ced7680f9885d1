// Changes that a person makes to the work. Each is one step of undo.

import { active, allFine, boxOf, nextAction, stacked } from "../selectors.js";
import { lastId, objectOf, PLAIN_RECIPE, reapplied } from "../work.js";

const MAX_UNDO = 200;
const RECUT = { base: null, applied: 0 };

/**
 * While another photo is opening, an edit could land on either, so there is none.
 * @param {State} state
 * @param {Partial<Work>} change
 * @param {Partial<Doc>} [more]
 * @returns {Partial<State>}
 */
function edited(state, change, more = {}) {
  const { doc } = state;
  if (!doc?.photo || state.wanted) return {};
  const joins = more.merging && more.merging === doc.merging && doc.past.length;
  const past = joins ? doc.past : [...doc.past.slice(-MAX_UNDO), doc.work];
  const work = { ...doc.work, ...change, stamp: `${state.tab}-${state.edits}` };
  return { doc: { ...doc, work, past, future: [], merging: null, ...more }, edits: state.edits + 1 };
}

/** @type {(state: State, id: number | undefined, change: Partial<Item>, more?: Partial<Doc>) => Partial<State>} */
function editedObject(state, id, change, more) {
  const objects = state.doc?.work.objects ?? [];
  if (!objects.some((object) => object.id === id)) return {};
  const changed = objects.map((object) => (object.id === id ? { ...object, approved: false, ...change } : object));
  return edited(state, { objects: changed }, more);
}

/** @type {(state: State, change: Partial<Recipe>, more?: Partial<Doc>) => Partial<State>} */
function editedRecipe(state, change, more) {
  const object = active(state);
  return object ? editedObject(state, object.id, { recipe: { ...object.recipe, ...change } }, more) : {};
}

/** @type {(state: State, recipe: Recipe) => Partial<State>} */
export function addObject(state, recipe) {
  const { doc, preview } = state;
  if (!doc) return {};
  const id = lastId(doc.work, doc.saved, doc.sending ?? doc.work) + 1;
  const name = doc.stored ? state.label || state.source.labels[0] || "object" : `Object ${id}`;
  const { [id]: _, ...masks } = state.masks;
  return {
    ...edited(
      state,
      { objects: [...doc.work.objects, { id, name, recipe, approved: false }] },
      { active: id, preselected: false },
    ),
    masks: preview?.mask?.recipe === recipe ? { ...masks, [id]: preview.mask } : masks,
    preview: null,
    taking: null,
    message: null,
  };
}

/** @type {(state: State) => Partial<State>} */
export function addMainObject(state) {
  const known = state.doc?.work.objects.find((object) => !object.recipe.box);
  return known ? select(state, known.id) : addObject(state, { ...PLAIN_RECIPE, method: state.method });
}

/** @type {(state: State, id: number | null) => Partial<State>} */
export const select = ({ doc }, id) =>
  doc ? { doc: { ...doc, active: id, preselected: false, merging: null }, gesture: null } : {};

/** @type {(state: State, by: number) => Partial<State>} */
export function selectNext(state, by) {
  const frontFirst = stacked(state).toReversed();
  const index = frontFirst.findIndex(({ id }) => id === state.doc?.active);
  return select(state, frontFirst.at(index < 0 ? Math.min(by, 0) : (index + by) % frontFirst.length)?.id ?? null);
}

/** @type {(state: State, id?: number) => Partial<State>} */
export function removeObject(state, id = active(state)?.id) {
  const objects = state.doc?.work.objects ?? [];
  const others = objects.filter((object) => object.id !== id);
  return others.length < objects.length ? edited(state, { objects: others }, { active: null }) : {};
}

/** @type {(state: State, id: number, name: string) => Partial<State>} */
export const rename = (state, id, name) => ({ ...editedObject(state, id, { name }), label: name });

/** @type {(state: State, by: number) => Partial<State>} */
export function moveObject(state, by) {
  const objects = stacked(state);
  const index = objects.findIndex(({ id }) => id === state.doc?.active);
  if (index < 0 || !objects[index + by]) return {};
  return edited(state, {
    objects: objects.toSpliced(index, 1).toSpliced(index + by, 0, objects[index]),
    ordered: true,
  });
}

/** @type {(state: State) => Partial<State>} */
export const restack = (state) => edited(state, { ordered: false });

/** @type {(state: State, box: Box) => Partial<State>} */
export const setBox = (state, box) => editedRecipe(state, { ...RECUT, box });

/** @type {(state: State, by: Point, resize: boolean) => Partial<State>} */
export function nudgeBox(state, by, resize) {
  const [object, photo] = [active(state), state.doc?.photo];
  const before = object && boxOf(state, object);
  if (!before || !photo) return {};
  const box = /** @type {Box} */ (before.map((value, side) => value + (resize && side < 2 ? 0 : by[side % 2])));
  const onPhoto =
    Math.min(box[2], photo.width) > Math.max(box[0], 0) && Math.min(box[3], photo.height) > Math.max(box[1], 0);
  return onPhoto ? editedRecipe(state, { ...RECUT, box }, { merging: "nudge" }) : {};
}

/** @type {(state: State, hint: Hint) => Partial<State>} */
export const addHint = (state, hint) => editedRecipe(state, { hints: [...(active(state)?.recipe.hints ?? []), hint] });

/** @type {(state: State, number: number) => Partial<State>} */
export function pick(state, number) {
  const hypothesis = state.hypotheses?.list[number - 1];
  return hypothesis ? editedRecipe(state, { ...RECUT, pick: number, origin: hypothesis.origin }) : {};
}

/** @type {(state: State, method: string) => Partial<State>} */
export const setMethod = (state, method) => ({
  ...editedRecipe(state, { ...RECUT, method, pick: 1, origin: null }),
  method,
});

/**
 * With the background inside, the service chooses the method; the user's own returns with "outside".
 * @type {(state: State, background: string) => Partial<State>}
 */
export function setBackground(state, background) {
  const method = background === "inside" ? null : state.method;
  return active(state)?.recipe.box ? editedRecipe(state, { ...RECUT, background, method, pick: 1, origin: null }) : {};
}

/** @type {(state: State, id?: number) => Partial<State>} */
export function toggleApproval(state, id = active(state)?.id) {
  const object = state.doc?.stored && objectOf(state.doc.work, id ?? null);
  return object ? editedObject(state, id, { approved: !object.approved }) : {};
}

/**
 * Only masks that are on screen can be approved.
 * @type {(state: State) => Partial<State>}
 */
export function approveAll(state) {
  const objects = state.doc?.work.objects ?? [];
  if (!state.doc?.stored || !allFine(state) || objects.every((object) => object.approved)) return {};
  return edited(state, {
    objects: objects.map((object) => (object.approved ? object : { ...object, approved: true })),
  });
}

/**
 * Undo or redo: in the page while the step is there, and otherwise in the dataset's history.
 * @type {(state: State, undone: boolean) => Partial<State>}
 */
export function travel({ doc, wanted }, undone) {
  if (!doc || wanted) return {};
  const [from, to] = undone ? /** @type {const} */ (["past", "future"]) : /** @type {const} */ (["future", "past"]);
  const work = doc[from].at(-1);
  if (work)
    return { doc: { ...doc, work, [from]: doc[from].slice(0, -1), [to]: [...doc[to], doc.work], merging: null } };
  const possible = doc.sending || (nextAction(doc, undone) && (undone || !doc.past.length));
  return possible ? { doc: { ...doc, travel: [...doc.travel, { undone }] } } : {};
}

/** @type {(state: State, action: Action) => Partial<State>} */
export const toggleAction = ({ doc, wanted }, { id, undone }) =>
  doc && !wanted ? { doc: { ...doc, travel: [...doc.travel, { id, undone: !undone }] } } : {};

/** @type {(state: State, accepted: boolean) => Partial<State>} */
export function answerOffer(state, accepted) {
  const { doc } = state;
  if (!doc?.offer) return {};
  if (!accepted) return { doc: { ...doc, offer: null } };
  return edited(state, { objects: reapplied(doc.offer.base, doc.offer.mine, doc.work) }, { offer: null });
}
