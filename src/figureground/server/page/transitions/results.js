// Answers from the service. Each names what it answers, and one that is out of date changes nothing.

import { isFine } from "../selectors.js";
import { furtherHints, objectOf } from "../work.js";
import { addObject } from "./editing.js";

const NOTHING_FOUND = "Nothing was found there. Try another box, or click Keep on the object.";

/** @type {(state: State, offline: boolean) => Partial<State>} */
export const setOffline = (_, offline) => ({ offline });

/** @type {(state: State, photo: string, id: number, mask: Mask) => Partial<State>} */
export function maskArrived(state, photo, id, mask) {
  const object = state.doc?.photo?.id === photo && objectOf(state.doc.work, id);
  if (!object || isFine(state, object)) return {};
  const [shown, current] = [state.masks[id], object.recipe === mask.recipe];
  const newer = !shown || (furtherHints(object.recipe, mask.recipe) && furtherHints(mask.recipe, shown.recipe));
  if (!current && !(newer && mask.cut)) return {};
  const text = mask.error ?? (mask.fine && mask.cut?.empty && !mask.recipe.base && NOTHING_FOUND);
  return { masks: { ...state.masks, [id]: mask }, ...(text ? { message: { text, error: Boolean(mask.error) } } : {}) };
}

/** @type {(state: State, photo: string, of: Point | Recipe, mask: Mask | null) => Partial<State>} */
export function previewArrived(state, photo, of, mask) {
  if (state.doc?.photo?.id !== photo) return {};
  const preview = { of, mask };
  if (state.taking !== of) return { preview };
  return mask ? addObject({ ...state, preview }, mask.recipe) : { preview, taking: null };
}

/** @type {(state: State, photo: string, values: Partial<Pick<State, "hypotheses" | "stacking" | "finished">>) => Partial<State>} */
export const extraArrived = (state, photo, values) => (state.doc?.photo?.id === photo ? values : {});

/** @type {(state: State, asked: Grid, page: NonNullable<Grid["page"]>) => Partial<State>} */
export function pageArrived({ grid }, asked, page) {
  if (grid !== asked) return {};
  const pastTheEnd = grid.offset > 0 && !page.rows.length;
  return { grid: pastTheEnd ? { ...grid, offset: 0 } : { ...grid, page } };
}
