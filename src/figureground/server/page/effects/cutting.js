// Keeps masks, previews, alternatives and stacking in step with the recipes. Drafts have a lane of their own,
// so that nothing slower delays them.

import {
  active,
  allFine,
  hasFinish,
  hypothesesKey,
  isFine,
  needsDraft,
  objects,
  stacked,
  toolInHand,
  toPhoto,
  unstacked,
  visibleBox,
} from "../selectors.js";
import { ask, lane, orError, pause, Refusal } from "../service.js";
import { objectAt } from "../stage/hits.js";
import { complain, dispatch, state } from "../store.js";
import { objectOf, PLAIN_RECIPE, sameItems } from "../work.js";
import { refresh } from "./saving.js";

const IDLE_MS = 300; // Alternatives wait for so long a pause.
const FRAME_MS = 25;
const HOVER_STEP = 8; // CSS pixels that the pointer moves before it is asked about again.

/** @param {CutAnswer} answer */
async function decoded(answer) {
  const picture = Object.assign(new Image(), { src: answer.mask });
  await picture.decode();
  return { ...answer, picture };
}

/** @type {(doc: Doc, object: Item, fine: boolean) => Promise<void>} */
async function fetchMask(doc, { id, recipe }, fine) {
  if (fine && state.masks[id]?.fine === false) await pause(FRAME_MS); // The draft is drawn before this takes every core.
  const soft = !state.hard;
  const cut = await orError(ask(doc, `cut?${fine ? `soft=${soft}` : "draft=true"}`, recipe).then(decoded));
  if (cut instanceof Refusal && cut.status === 409 && doc.stored) {
    // The stored mask that it builds on has been replaced: by this page, if the recipe has moved on too.
    if (state.doc?.sending || state.doc?.travel.length) return pause(IDLE_MS);
    if (state.doc && objectOf(state.doc.work, id)?.recipe === recipe) await refresh(doc, true);
  }
  const mask = cut instanceof Error ? { recipe, soft, fine: true, error: cut.message } : { recipe, soft, fine, cut };
  dispatch("maskArrived", doc.photo?.id ?? "", id, mask);
}

/** @type {(doc: Doc, of: Point | Recipe) => Promise<void>} */
async function fetchPreview(doc, of) {
  const load = async () => {
    const { recipe = of, ...answer } = Array.isArray(of)
      ? await ask(doc, "point", { point: of, visible: visibleBox(state), method: state.method })
      : await ask(doc, "cut?draft=true", of);
    return {
      recipe: Array.isArray(of) ? { ...PLAIN_RECIPE, ...recipe } : of,
      fine: false,
      soft: false,
      cut: await decoded(answer),
    };
  };
  const mask = await orError(load());
  dispatch("previewArrived", doc.photo?.id ?? "", of, mask instanceof Error ? null : mask);
}

/**
 * The point of the photo whose object a click would take, if any.
 * @param {State} state
 */
export function hoveredPoint(state) {
  const { cursor, doc } = state;
  if (!cursor || !doc?.photo || state.gesture || state.grid || toolInHand(state) !== "box") return null;
  const [x, y] = toPhoto(state, cursor);
  const onPhoto = x >= 0 && y >= 0 && x < doc.photo.width && y < doc.photo.height;
  return onPhoto && !objectAt(state, [x, y]) ? /** @type {Point} */ ([x, y]) : null;
}

/** @param {State} state */
function wantedPreview(state) {
  const known = state.preview?.of;
  if (state.taking) return state.taking;
  if (state.gesture?.recipe) return state.gesture.recipe === known ? null : state.gesture.recipe;
  const point = allFine(state) && hoveredPoint(state);
  if (!point || !Array.isArray(known)) return point;
  return Math.hypot(point[0] - known[0], point[1] - known[1]) * state.view.zoom < HOVER_STEP ? null : point;
}

/** @type {(doc: Doc, recipes: Recipe[]) => Promise<void>} */
async function fetchStacking(doc, recipes) {
  const answer = await orError(ask(doc, "ownership", { objects: recipes }));
  const { order = [], ticks = [] } = answer instanceof Error ? {} : answer;
  const ids = order.map((/** @type {number} */ index) => doc.work.objects[index].id);
  dispatch("extraArrived", doc.photo?.id ?? "", { stacking: { of: recipes, order: ids, ticks } });
}

/** @type {(doc: Doc, of: string) => Promise<void>} */
async function fetchHypotheses(doc, of) {
  await pause(IDLE_MS);
  if (hypothesesKey(state) !== of || !allFine(state) || state.gesture || state.doc?.photo !== doc.photo) return;
  const list = await orError(ask(doc, "hypotheses", { ...active(state)?.recipe, hints: [] }));
  if (list instanceof Error) complain(list);
  dispatch("extraArrived", doc.photo?.id ?? "", { hypotheses: { of, list: list instanceof Error ? [] : list } });
}

/**
 * What the finished picture is made from, as the service takes it.
 * @param {State} state
 */
export function finishRequest(state) {
  const { erase = false, picture, ...finish } = state.finish;
  const recipes = stacked(state).map(({ name, recipe }) => ({ ...recipe, name }));
  return { objects: recipes, hard: state.hard, erase, finish, background_photo: picture?.id };
}

/** @type {(doc: Doc, of: unknown[]) => Promise<void>} */
async function fetchFinished(doc, of) {
  const picture = await orError(ask(doc, "finish", finishRequest(state)));
  const [url, error] = picture instanceof Error ? ["", picture.message] : [URL.createObjectURL(picture), ""];
  URL.revokeObjectURL(state.finished?.url ?? "");
  dispatch("extraArrived", doc.photo?.id ?? "", { finished: { of, url, error } });
}

export function keepCutting() {
  /** @param {(state: State, doc: Doc) => (() => Promise<unknown>) | null | undefined | false} next */
  const onPhoto = (next) => lane((state) => state.doc?.photo && next(state, state.doc));
  onPhoto((state, doc) => {
    const object = objects(state).find((each) => needsDraft(state, each));
    return object && (() => fetchMask(doc, object, false));
  });
  onPhoto((state, doc) => {
    const waiting = objects(state).filter((each) => !isFine(state, each) && !needsDraft(state, each));
    const object = waiting.find((each) => each.id === doc.active) ?? waiting[0];
    return object && !(state.wanted && doc.work === doc.saved) && (() => fetchMask(doc, object, true));
  });
  onPhoto((state, doc) => {
    const of = wantedPreview(state);
    return of && (() => fetchPreview(doc, of));
  });
  onPhoto((state, doc) => {
    if (!allFine(state) || state.gesture) return;
    const [recipes, key] = [unstacked(state), hypothesesKey(state)];
    if (recipes) return () => fetchStacking(doc, recipes);
    return Boolean(key) && key !== state.hypotheses?.of && (() => fetchHypotheses(doc, key));
  });
  onPhoto((state, doc) => {
    const of = [state.finish, state.hard, ...objects(state).map((object) => object.recipe)];
    const wanted = hasFinish(state) && allFine(state);
    return wanted && !sameItems(of, state.finished?.of ?? []) && (() => fetchFinished(doc, of));
  });
}
