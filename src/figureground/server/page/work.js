// Questions about work and recipes, and the merging of two people's work. Nothing here reads the state.

const COLOURS = ["#ffc400", "#22d3ee", "#f472b6", "#a3e635", "#fb923c", "#a78bfa"];

/** @type {Work} */
export const NO_WORK = { objects: [], ordered: false, stamp: "" };

/** @type {Recipe} */
export const PLAIN_RECIPE = {
  box: null,
  method: null,
  background: "outside",
  select: "auto",
  pick: 1,
  origin: null,
  hints: [],
  base: null,
  applied: 0,
};

/** @param {Item} object */
export const colourOf = (object) => COLOURS[(object.id - 1) % COLOURS.length];

/** @type {(work: Work, id: number | null) => Item | undefined} */
export const objectOf = (work, id) => work.objects.find((object) => object.id === id);

/** @type {(...works: Work[]) => number} */
export const lastId = (...works) => Math.max(0, ...works.flatMap((work) => work.objects.map((object) => object.id)));

/** @param {Hint} hint */
export const isExact = (hint) => hint.kind === "add" || hint.kind === "erase";

/** @type {(a: unknown[], b: unknown[]) => boolean} */
export const sameItems = (a, b) => a.length === b.length && a.every((value, index) => value === b[index]);

/**
 * The hints by which a recipe goes beyond an earlier one, or null if it differs in any other way.
 * @param {Recipe} recipe
 * @param {Recipe} earlier
 */
export function furtherHints(recipe, earlier) {
  const rest = (/** @type {Recipe} */ each) => JSON.stringify({ ...each, hints: null });
  const follows = rest(recipe) === rest(earlier) && earlier.hints.every((hint, index) => hint === recipe.hints[index]);
  return follows ? recipe.hints.slice(earlier.hints.length) : null;
}

/**
 * Each object that differs between two works, as it was and as it is.
 * @param {Work} before
 * @param {Work} after
 * @returns {{id: number, was?: Item, is?: Item}[]}
 */
export function differences(before, after) {
  const ids = new Set([...before.objects, ...after.objects].map((object) => object.id));
  return [...ids]
    .map((id) => ({ id, was: objectOf(before, id), is: objectOf(after, id) }))
    .filter(({ was, is }) => was?.recipe !== is?.recipe || was?.name !== is?.name || was?.approved !== is?.approved);
}

/**
 * Their work, with the changes that lead from `base` to `mine` made again.
 * @param {Work} base
 * @param {Work} mine
 * @param {Work} theirs
 * @returns {Item[]}
 */
export function reapplied(base, mine, theirs) {
  let objects = theirs.objects;
  let id = lastId(mine, theirs);
  for (const { was, is } of differences(base, mine)) {
    const present = was && objectOf(theirs, was.id);
    if (!is) {
      objects = objects.filter((object) => object !== present);
    } else if (!was || !present) {
      objects = [...objects, { id: ++id, name: is.name, recipe: { ...is.recipe, base: null, applied: 0 } }];
    } else {
      // Strokes go on top of their mask, so that neither person's are lost.
      const strokes = furtherHints(is.recipe, was.recipe);
      const both = strokes?.length
        ? { ...present.recipe, hints: [...present.recipe.hints, ...strokes] }
        : present.recipe;
      const name = is.name === was.name ? present.name : is.name;
      const approved = present.recipe === was.recipe && is.approved; // Their mask has not been seen.
      const merged = { ...present, name, approved, recipe: strokes ? both : is.recipe };
      objects = objects.map((object) => (object === present ? merged : object));
    }
  }
  return objects;
}

/**
 * The dataset's objects as work. Those that `known` has keep their ids, and unchanged ones stay the same object.
 * @param {StoredPhoto} stored
 * @param {Item[]} known
 * @param {number} id the highest id in use
 * @returns {Work}
 */
export function workOf(stored, known = [], id = 0) {
  const objects = stored.objects.map((object) => {
    const mine = known.find((each) => each.key === object.key);
    return mine && mine.version === object.version ? mine : { ...object, id: mine?.id ?? ++id };
  });
  return { ...NO_WORK, objects };
}

/**
 * Work that went on from `sent` while that was being saved, now going on from what was `stored`.
 * @param {Work} mine
 * @param {Work} sent
 * @param {Work} stored
 * @param {number[]} written the ids of the objects that were saved
 * @returns {Work}
 */
export function rebased(mine, sent, stored, written) {
  const kept = mine.objects.flatMap((object) => {
    const [was, now] = [objectOf(sent, object.id), objectOf(stored, object.id)];
    if (object === was) return now ?? [];
    // If someone else changed it, it keeps its old version, and so meets a conflict.
    if (!was || !now || !written.includes(object.id)) return object;
    const strokes = furtherHints(object.recipe, was.recipe);
    const further = strokes?.length ? { ...now.recipe, hints: [...now.recipe.hints, ...strokes] } : now.recipe;
    return { ...object, key: now.key, version: now.version, recipe: strokes ? further : object.recipe };
  });
  return { ...mine, objects: [...kept, ...stored.objects.filter((object) => !objectOf(sent, object.id))] };
}
