// What buttons and keys do when one transition is not enough.

import { finishRequest } from "./effects/cutting.js";
import { active, allFine, isSaved, objects, saveFailure, unstacked } from "./selectors.js";
import { ask, datasetPath, request, upload } from "./service.js";
import { covers, objectAt } from "./stage/hits.js";
import { dispatch, state, until, watch } from "./store.js";

const LOOK_MS = 600; // Masks must have been on screen this long to be approved, which a double click is not.
/** @type {Record<string, string>} */
const ENDINGS = {
  png: "-cutout.png",
  jpg: "-cutout.jpg",
  mask: "-mask.png",
  psd: ".psd",
  ora: ".ora",
  coco: "-coco.json",
  labelme: ".json",
};
let shownAt = 0;

watch(
  (state) => [
    state.doc?.storageKey,
    state.grid?.page,
    !state.wanted && objects(state).every(({ id }) => state.masks[id]),
  ],
  () => {
    shownAt = performance.now();
  },
);
const hasBeenSeen = () => performance.now() - shownAt > LOOK_MS;

/**
 * Show a busy sign during a job, and start no second one.
 * @param {string} text
 * @param {() => Promise<unknown>} job
 */
async function whileBusy(text, job) {
  if (state.busy) return;
  dispatch("set", { busy: text });
  try {
    await job();
  } finally {
    dispatch("set", { busy: null });
  }
}

/** @param {File | null | undefined} file */
export const openFile = (file) => file && dispatch("want", { file, name: file.name });

/**
 * Select the object at a point of the photo, or take the one that would be cut there.
 * @param {Point} point
 */
export function take(point) {
  const [known, mask] = [objectAt(state, point), state.preview?.mask];
  if (known) dispatch("select", known.id);
  else if (Array.isArray(state.preview?.of) && mask && covers(mask, point)) dispatch("addObject", mask.recipe);
  else dispatch("set", { taking: point });
}

/** @param {Hint} hint */
export function applyHint(hint) {
  if (active(state)) dispatch("addHint", hint);
  else if (hint.kind === "keep") take(hint.points[0]);
  else dispatch("say", "Select or add an object first.");
}

export function startNewObject() {
  dispatch("select", null);
  dispatch("setTool", "box");
  dispatch("say", "Click the next object, or drag a box round it.");
}

/** @param {File | undefined} file */
export async function setBackgroundPicture(file) {
  if (file) dispatch("setFinish", { background: undefined, picture: { file, id: (await upload(file)).id } });
}

/** The file is made from the masks on screen, so it waits for them. @param {string} format */
async function exported(format) {
  await until((state) => allFine(state) && !unstacked(state));
  const { doc, masks } = state;
  const failed = objects(state).find((object) => masks[object.id].error);
  if (!doc || failed) throw new Error(`${failed?.name} has no mask: ${failed && masks[failed.id].error}`);
  const ordered = doc.work.ordered || state.stacking !== null;
  /** @type {Blob} */
  const file = await ask(doc, "export", { ...finishRequest(state), ordered, format, photo_name: doc.name });
  return { file, name: (doc.name.split("/").at(-1) ?? "").replace(/\.[^.]*$/, "") + ENDINGS[format] };
}

/** @param {string} format */
export async function exportPhoto(format) {
  if (!objects(state).length) return;
  await whileBusy("Exporting…", async () => {
    if (format === "clipboard") {
      if (!navigator.clipboard) throw new Error("The browser allows copying only on localhost or over HTTPS.");
      await navigator.clipboard.write([new ClipboardItem({ "image/png": exported("png").then(({ file }) => file) })]);
      return dispatch("say", "Copied.");
    }
    const { file, name } = await exported(format);
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    dispatch("say", `Exported ${name}`);
  });
}

/**
 * Start a long job in the service, on what is stored.
 * @param {string} route
 * @param {() => object} body
 */
const startTask = (route, body) =>
  whileBusy("Saving…", async () => {
    await until(({ doc }) => isSaved(doc) || Boolean(saveFailure(doc)));
    if (!isSaved(state.doc)) throw new Error("This photo's last edit is not saved. Change it or undo it first.");
    const source = await request(datasetPath(route), body());
    // Even one that has already ended counts as running, so that its end is reported.
    dispatch("sourceArrived", { ...source, task: { ...source.task, running: true } });
  });

/** @param {string} format */
export const exportDataset = (format) =>
  startTask("export", () => ({ ...finishRequest(state), objects: undefined, format }));

/** @param {boolean} backwards */
export const track = (backwards) =>
  state.source.kind === "clip" && startTask("track", () => ({ photo: state.doc?.stored?.key, backwards }));

export const stopTask = () => request(datasetPath("stop"), {});

export function approveAndGoOn() {
  if (!state.doc?.stored || state.wanted || !allFine(state) || !hasBeenSeen()) return;
  dispatch("approveAll");
  dispatch("step", 1);
}

/** The masks in the grid that its Approve button would approve. @param {Grid} grid */
export const approvable = ({ page, seen, skipped }) =>
  (page?.rows ?? []).filter(
    ({ key = 0, state }) => seen.includes(key) && !skipped.includes(key) && state !== "approved",
  );

export async function approveGrid() {
  const rows = state.grid ? approvable(state.grid) : [];
  if (!rows.length || !hasBeenSeen()) return;
  await whileBusy("Approving…", async () => {
    const chosen = rows.map(({ photo, key, version }) => ({ photo, key, version }));
    const { actions, conflicts } = await request(datasetPath("approvals"), { objects: chosen });
    dispatch("gridChanged", actions);
    const left = conflicts ? ` ${conflicts} were changed elsewhere, and are not approved.` : "";
    dispatch("say", `Approved ${rows.length - conflicts}.${left}`, conflicts > 0);
  });
}

export async function undoGridApproval() {
  const actions = state.grid?.approvals ?? [];
  if (!actions.length) return;
  await whileBusy("Undoing…", async () => {
    await request(datasetPath("history"), { actions, undone: true });
    dispatch("gridChanged", []);
    dispatch("say", "The approval is taken back.");
  });
}
