// Keeps masks, alternatives and stacking in step with the recipes. One request runs at a time, for the newest state.

import { ask } from "./service.js";
import { active, change, complain, onChange, placed, say, set, state } from "./state.js";

const IDLE_MS = 350; // Slower extras wait this long, so that they never delay a mask.
const keyOf = (recipe, ...skipped) =>
  JSON.stringify([state.photo.id, recipe], (key, value) => (key === "name" || skipped.includes(key) ? undefined : value));
let busy = false;
let idle;
let stacked = "";

async function fetchMask(object, soft) {
  const { photo, masks } = state;
  const recipe = keyOf(object.recipe);
  try {
    const result = await (await ask(photo, `cut?soft=${soft}`, object.recipe)).json();
    const picture = Object.assign(new Image(), { src: result.mask });
    await picture.decode();
    masks.set(object.id, { ...result, picture, recipe, soft });
    if (result.empty && !state.dragging && !soft) say("Nothing was found there. Try another box, or click Keep on the object.");
  } catch (error) {
    masks.set(object.id, { recipe, soft: true, failed: true });
    complain(error);
  }
}

async function fetchHypotheses(recipe, of) {
  state.hypotheses = { of, list: [] };
  const list = await (await ask(state.photo, "hypotheses", recipe)).json();
  if (state.hypotheses.of === of) set({ hypotheses: { of, list } });
}

async function fetchStacking(objects) {
  const { photo, work } = state;
  const { order, ticks } = await (await ask(photo, "ownership", { objects: objects.map((o) => o.recipe) })).json();
  if (state.work !== work) return (stacked = "");
  state.ticks = ticks;
  const waiting = work.objects.filter((object) => !object.placed);
  if (!work.ordered) change({ objects: [...order.map((index) => objects[index]), ...waiting] }, { undoable: false });
}

export function hypothesesKey() {
  return active().placed ? keyOf(active().recipe, "pick", "hints") : "";
}

/** The next job that can wait, if any. */
function extra() {
  const objects = placed().filter((object) => !state.masks.get(object.id).failed).sort((a, b) => a.id - b.id);
  const hard = objects.find((object) => !state.masks.get(object.id).soft);
  if (hard) return () => fetchMask(hard, true);
  const stack = keyOf([objects.map((object) => object.recipe), state.work.ordered]);
  if (objects.length > (state.borders ? 0 : 1) && stack !== stacked) return () => ((stacked = stack), fetchStacking(objects));
  const of = hypothesesKey();
  // Alternatives take longest, so the next mask does not wait for them.
  if (objects.includes(active()) && state.hypotheses.of !== of) return () => void fetchHypotheses(active().recipe, of).catch(complain);
}

async function run(job) {
  busy = true;
  try {
    await job();
  } catch (error) {
    complain(error);
  }
  busy = false;
  set();
}

export function keepResultsFresh() {
  let lastWork;
  let changed = 0;
  onChange(() => {
    if (!state.photo) return;
    if (state.work !== lastWork || state.dragging) [lastWork, changed] = [state.work, performance.now()];
    clearTimeout(idle);
    const stale = placed().find((object) => state.masks.get(object.id)?.recipe !== keyOf(object.recipe));
    const later = !stale && extra();
    document.body.dataset.status = stale ? "cutting" : later || busy ? "finishing" : "ready";
    if (busy) return;
    if (stale) run(() => fetchMask(stale, false));
    else if (later && !state.dragging) idle = setTimeout(() => run(later), changed + IDLE_MS - performance.now());
  });
}
