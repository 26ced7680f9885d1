// Opens the photo that is wanted, once the present one is saved.

import { oldRecord, withOldEdits } from "../migration.js";
import { hasDataset, isSaved, PAGE_SIZE, saveFailure } from "../selectors.js";
import { datasetPath, lane, orError, pause, request, upload } from "../service.js";
import { read, write } from "../storage.js";
import { complain, dispatch, state, watch } from "../store.js";
import { workOf } from "../work.js";

const POLL_MS = 500;
const OLD_EDITS = "This browser holds edits to this photo from an earlier version, which may not have been saved.";

const lastKey = () => `last:${state.source.id}`;
const unreadable = () => undefined; // Without storage the page still works, and saving says so.

/** @type {(file: Blob, name: string) => Promise<Partial<Doc> & Pick<Doc, "name" | "photo" | "storageKey">>} */
async function openFile(file, name) {
  const photo = await upload(file);
  const storageKey = `photo:${photo.id}:${name}`;
  const record = (await read(storageKey).catch(unreadable)) ?? (await oldRecord(photo.id).catch(unreadable));
  return { ...record, name, file, photo, storageKey };
}

/** @type {(wanted: Wanted) => Promise<Partial<Doc> & Pick<Doc, "name" | "photo" | "storageKey">>} */
async function openStored({ key, offset, by }) {
  const place = await request(datasetPath("place", { ...state.filters, key, offset, by }));
  /** @type {StoredPhoto} */
  const stored = await request(datasetPath(`photos/${place.key}`));
  const storageKey = `unsaved:${state.source.id}:${stored.key}`;
  const [work, { name, photo }] = [workOf(stored), stored];
  const doc = { name, photo, stored, place, storageKey, work };
  /** @type {Unsaved | undefined} */
  const unsaved = await read(storageKey).catch(unreadable);
  if (photo && unsaved?.version === stored.version) {
    return { ...doc, work: unsaved.work, saved: unsaved.saved, sending: unsaved.sending, past: [unsaved.saved] };
  }
  const [review, upgrading] = [state.source.kind === "dataset", `upgraded:${state.source.id}:${stored.key}`];
  const due = photo && !(await read(upgrading).catch(unreadable));
  const mine = due && (await withOldEdits(photo.id, work, review).catch(unreadable));
  if (!mine) return doc;
  // Version 0.2 did not record which output a review belonged to, so only a person can say that it is this one.
  if (review || stored.history.length) return { ...doc, upgrading, offer: { text: OLD_EDITS, base: work, mine } };
  return { ...doc, upgrading, saved: work, work: { ...mine, stamp: `upgrade-${stored.key}` } };
}

/** @param {Wanted} wanted */
async function open(wanted) {
  const { file, name = "photo" } = wanted;
  const doc = await orError(file ? openFile(file, name) : openStored(wanted));
  if (doc instanceof Error) return dispatch("notOpened", wanted, file ? `${name}: ${doc.message}` : doc.message);
  dispatch("opened", wanted, doc);
  write(lastKey(), file ? wanted : { key: doc.stored?.key }).catch(unreadable);
}

/** @type {(route: string, name: string) => Promise<void>} */
export const openServed = async (route, name) => dispatch("want", { file: await request(route), name });

/** Open what was open before, or the first of what the service was started on. */
async function start() {
  dispatch("sourceArrived", await request("/api/source"));
  const { kind, name } = state.source;
  const last = await read(lastKey()).catch(unreadable);
  if (state.wanted || state.doc) return;
  if (hasDataset(state)) return dispatch("want", last?.key ? last : { offset: 0 });
  if (kind === "photo") return openServed("/api/source/photo", name);
  const earlier = last ?? (await read("source").catch(unreadable)); // The second is where version 0.2 kept it.
  if (earlier?.file) dispatch("want", { file: earlier.file, name: earlier.name });
  else if (earlier?.key === "") await openServed("/api/sample", earlier.name);
}

export function keepOpening() {
  start().catch(complain);
  const upgraded = (/** @type {State} */ { doc }) => !doc?.offer && isSaved(doc) && doc?.upgrading;
  watch(
    (state) => [upgraded(state)],
    () => {
      const key = upgraded(state);
      if (key) write(key, true).catch(unreadable);
    },
  );
  lane(({ wanted, doc }) => {
    if (!wanted) return;
    if (isSaved(doc)) return () => open(wanted);
    if (!saveFailure(doc)) return;
    if (!doc?.stored) return () => open(wanted);
    return async () =>
      dispatch("notOpened", wanted, "This photo's last edit is not saved. Change it or undo it first.");
  });
  lane(({ grid, filters, doc }) => {
    if (!grid || grid.page || !(isSaved(doc) || saveFailure(doc))) return;
    return async () => {
      const page = await orError(request(datasetPath(grid.of, { ...filters, offset: grid.offset, limit: PAGE_SIZE })));
      if (page instanceof Error) complain(page);
      dispatch("pageArrived", grid, page instanceof Error ? { total: 0, rows: [] } : page);
    };
  });
  lane(({ source, offline }) => {
    if (!offline && !source.task?.running && (source.published || source.publishing_error)) return;
    return async () => {
      await pause(POLL_MS);
      const [before, now] = [state.source, await request("/api/source")];
      if (state.source !== before) return; // An edit has overtaken the answer.
      // A service that was started again on something else has nothing to do with this page's work.
      if (now.id === source.id || !hasDataset(state)) dispatch("sourceArrived", now);
      else throw new Error("The service now runs on another folder. Reload the page.");
    };
  });
}
