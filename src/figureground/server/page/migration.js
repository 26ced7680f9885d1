// Work that version 0.2 stored in the browser. Its records are read, and never changed.

import { read, readAll } from "./storage.js";
import { lastId, PLAIN_RECIPE } from "./work.js";

/**
 * @typedef {{id: number, placed: boolean, recipe: Recipe & {name: string}}} OldObject
 * @typedef {{objects: OldObject[], ordered: boolean}} OldWork
 */

/** @type {(work: OldWork) => Work} */
function upgraded({ objects, ordered }) {
  const placed = objects.filter((object) => object.placed);
  return {
    objects: placed.map(({ id, recipe: { name, ...recipe } }) => ({
      id,
      name,
      recipe: { ...PLAIN_RECIPE, ...recipe },
    })),
    ordered,
    stamp: "",
  };
}

/**
 * The work on a photo, with its undo history.
 * @param {string} photo its id
 * @returns {Promise<WorkRecord | undefined>}
 */
export async function oldRecord(photo) {
  const old = await read(`work:${photo}`);
  return (
    old && { work: upgraded(old.work), past: old.past.map(upgraded), future: old.future.map(upgraded), revision: 0 }
  );
}

/** @type {(objects: Item[], box: Box | null) => Item | undefined} */
function nearest(objects, box) {
  const away = (/** @type {Item} */ { recipe }) =>
    box && recipe.box ? Math.hypot(...recipe.box.map((side, index) => side - box[index])) : Number.MAX_VALUE;
  return objects.toSorted((a, b) => away(a) - away(b))[0];
}

/**
 * A dataset's work on a photo, with the edits to it that the browser holds; null if there are none.
 *
 * A plain folder's are under the photo's id. A review has a record for each mask, whose first step holds its box.
 * @param {string} photo its id
 * @param {Work} stored
 * @param {boolean} review whether the dataset is the output of `label`
 * @returns {Promise<Work | null>}
 */
export async function withOldEdits(photo, stored, review) {
  let [objects, id] = [stored.objects, lastId(stored)];
  const add = (/** @type {Item} */ object) => {
    objects = [...objects, { ...object, id: ++id, recipe: { ...object.recipe, base: null } }];
  };
  if (!review) (await oldRecord(photo))?.work.objects.forEach(add);
  for (const [, { work, past }] of review ? await readAll(`work:${photo}:`) : []) {
    const target = nearest(stored.objects, (past[0] ?? work).objects[0].recipe.box);
    for (const object of upgraded(work).objects) {
      const { base, hints } = object.recipe;
      if (!target) {
        add(object);
      } else if (!base || hints.length || object.name !== target.name) {
        const onTop = hints.length ? { ...target.recipe, hints: [...target.recipe.hints, ...hints] } : target.recipe;
        const edited = { ...target, name: object.name, recipe: base ? onTop : object.recipe };
        objects = objects.map((each) => (each.id === target.id ? edited : each));
      }
    }
  }
  return objects === stored.objects ? null : { ...stored, objects };
}
