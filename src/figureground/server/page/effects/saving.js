// Stores every edit: a loose photo's in the browser, and a dataset's in the service.

import { allFine, isDirty, isSaved, nextAction, saveFailure } from "../selectors.js";
import { datasetPath, lane, orError, pause, Refusal, request, storedPhoto } from "../service.js";
import { read, write, writeRevision } from "../storage.js";
import { complain, dispatch, state, watch } from "../store.js";
import { differences } from "../work.js";

const MERGE_MS = 500; // Presses of an arrow that follow each other within this are one edit.
const tabs = new BroadcastChannel("figureground");

/** @param {Doc} doc */
async function saveInBrowser({ storageKey, work, past, future, revision }) {
  const theirs = await orError(writeRevision(storageKey, { work, past, future, revision: revision + 1 }));
  if (theirs instanceof Error) return dispatch("notSaved", work, theirs.message);
  if (theirs) return dispatch("recordArrived", theirs);
  dispatch("savedInBrowser", work, revision + 1);
  tabs.postMessage(storageKey);
}

/**
 * @param {Doc} doc
 * @param {boolean} [conflict]
 */
export async function refresh(doc, conflict = false) {
  const theirs = await orError(doc.stored ? storedPhoto(doc) : read(doc.storageKey));
  if (state.doc?.storageKey !== doc.storageKey) return;
  if (theirs instanceof Error) dispatch("notSaved", doc.work, theirs.message);
  else if (doc.stored) dispatch("storedArrived", theirs, conflict);
  else dispatch("recordArrived", theirs ?? doc);
}

/** @type {(doc: Doc, work: Work) => Promise<void>} */
async function send(doc, work) {
  const edits = differences(doc.saved, work).map(({ was, is }) => ({
    key: was?.key,
    version: (is ?? was)?.version,
    deleted: !is,
    label: is?.name === was?.name ? undefined : is?.name,
    recipe: is?.recipe === was?.recipe ? undefined : is?.recipe,
    approved: is?.approved || (is && was?.approved ? false : undefined),
  }));
  const body = { action: work.stamp, version: doc.stored?.version, soft: !state.hard, edits };
  const answer = await orError(request(datasetPath(`photos/${doc.stored?.key}/edits`), body));
  if (answer instanceof Refusal && answer.status === 409) return refresh(doc, true);
  if (state.doc?.sending !== work) return;
  if (answer instanceof Error) return dispatch("notSaved", work, answer.message);
  dispatch("savedInDataset", answer, answer.keys);
  tabs.postMessage(doc.storageKey);
}

/** @param {Doc} doc */
async function travel(doc) {
  const [{ undone, id = nextAction(doc, undone)?.id }] = doc.travel;
  const answer = id && (await orError(request(datasetPath("history"), { actions: [id], undone })));
  if (answer instanceof Error) complain(answer);
  const stored = await orError(storedPhoto(doc));
  if (stored instanceof Error) return dispatch("notSaved", doc.work, stored.message);
  dispatch("travelled", stored);
  tabs.postMessage(doc.storageKey);
}

/** @param {Doc} doc */
async function beginSending(doc) {
  if (doc.merging) await pause(MERGE_MS);
  if (state.doc?.work === doc.work && isDirty(state.doc)) dispatch("beginSending");
}

/** Until the service has them, a dataset's edits are also in the browser, where they outlive the tab. */
function keepUnsaved() {
  let held = "";
  watch(
    ({ doc }) => [doc?.work, doc?.saved, doc?.sending],
    () => {
      const { doc } = state;
      if (!doc?.stored) return;
      const { storageKey, work, saved, sending, stored } = doc;
      const unsaved = isDirty(doc) || sending ? { version: stored.version, work, saved, sending } : null;
      if (unsaved || held === storageKey) write(storageKey, unsaved).catch(complain);
      held = unsaved ? storageKey : "";
    },
  );
}

export function keepSaving() {
  lane(({ doc }) => {
    if (!doc) return;
    const { sending } = doc;
    if (sending) return () => send(doc, sending);
    if (doc.travel.length) return () => travel(doc);
    if (isDirty(doc) && !saveFailure(doc)) {
      if (!doc.stored) return () => saveInBrowser(doc);
      return allFine(state) && (() => beginSending(doc)); // Nothing is stored that has not been shown.
    }
    return doc.stale && (() => refresh(doc));
  });
  keepUnsaved();
  tabs.onmessage = ({ data }) => data === state.doc?.storageKey && dispatch("markStale");
  addEventListener("focus", () => dispatch("markStale"));
  addEventListener("beforeunload", (event) => isSaved(state.doc) || event.preventDefault());
}
