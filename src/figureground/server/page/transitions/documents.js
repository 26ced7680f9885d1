// Opening photos, and keeping the work in step with where it is stored.

import { isDirty, unpublished } from "../selectors.js";
import { differences, lastId, NO_WORK, objectOf, reapplied, rebased, workOf } from "../work.js";
import { fit } from "./screen.js";

const CONFLICT = "This photo was changed in another tab or program, so your last edit was not saved.";

/** @type {(state: State, source: Source) => Partial<State>} */
export function sourceArrived(state, source) {
  if (source.id !== state.source.id) {
    const review = source.kind === "dataset";
    const filters = { ...state.filters, order: review ? "confidence" : "dataset" };
    return { source, filters, hard: review };
  }
  const { task } = source;
  if (!task || task.running || !state.source.task?.running) return { source };
  const message = { text: task.lines.join("\n"), error: task.failed };
  return { source, message, ...markStale(state) };
}

/** @type {(state: State, wanted: Wanted) => Partial<State>} */
export const want = (_, wanted) => ({ wanted, trail: [], grid: null, gesture: null, taking: null });

/**
 * Presses add up while a photo is opening.
 * @type {(state: State, by: number) => Partial<State>}
 */
export function step(state, by) {
  const { doc, wanted, trail } = state;
  if (by < 0 && trail.length) return { ...want(state, trail[trail.length - 1]), trail: trail.slice(0, -1) };
  if (wanted && !wanted.file) return want(state, { ...wanted, by: (wanted.by ?? 0) + by });
  if (!doc?.stored || !doc.place) return {};
  if (doc.place.offset + by < 0 || doc.place.offset + by >= doc.place.total) {
    return { message: { text: `This is the ${by < 0 ? "first" : "last"} photo.`, error: false } };
  }
  const here = { key: doc.stored.key, offset: doc.place.offset };
  return { ...want(state, { ...here, by }), trail: by > 0 ? [...trail, here] : [] };
}

/** @type {(state: State, wanted: Wanted, text: string) => Partial<State>} */
export const notOpened = (state, wanted, text) =>
  state.wanted === wanted ? { wanted: null, message: { text, error: true } } : {};

/** @type {(state: State, wanted: Wanted, opened: Pick<Doc, "name" | "photo" | "storageKey"> & Partial<Doc>) => Partial<State>} */
export function opened(state, wanted, opened) {
  const passing = state.wanted !== wanted; // The photos on the way are shown too, as when a clip is scrubbed.
  if (passing && (!state.wanted || wanted.file)) return {};
  const work = opened.work ?? NO_WORK;
  const chosen = work.objects.find((object) => wanted.object !== undefined && object.key === wanted.object);
  const unchanged = { past: [], future: [], revision: 0, saved: work, sending: null, travel: [], stale: false };
  /** @type {Doc} */
  const doc = {
    ...{
      ...unchanged,
      work,
      preselected: Boolean(opened.stored),
      merging: null,
      failure: null,
      offer: null,
      ...opened,
    },
    active: (chosen ?? work.objects.find((object) => object.doubtful) ?? work.objects.at(-1))?.id ?? null,
  };
  const text =
    doc.photo?.notes.join(" ") || (work.objects.length || doc.stored ? "" : "Click an object, or drag a box round it.");
  const keepView = state.source.kind === "clip" && state.doc?.stored && doc.stored;
  return {
    ...{
      doc,
      wanted: passing ? state.wanted : null,
      masks: {},
      hypotheses: null,
      stacking: null,
      finished: null,
      preview: null,
    },
    ...(keepView ? {} : fit({ ...state, doc }, chosen?.recipe.box ?? undefined)),
    message: text ? { text, error: false } : null,
  };
}

/** @type {(state: State) => Partial<State>} */
export const markStale = ({ doc }) => (doc ? { doc: { ...doc, stale: true } } : {});

/** @type {(state: State, work: Work, text: string) => Partial<State>} */
export const notSaved = ({ doc }, work, text) =>
  doc ? { doc: { ...doc, sending: null, travel: [], stale: false, failure: { work, text } } } : {};

/** @type {(state: State) => Partial<State>} */
export const saveAgain = ({ doc }) => (doc ? { doc: { ...doc, failure: null } } : {});

/** @type {(state: State, work: Work, revision: number) => Partial<State>} */
export const savedInBrowser = ({ doc }, work, revision) => (doc ? { doc: { ...doc, saved: work, revision } } : {});

/**
 * What is stored replaces what is on screen, and any edits that it lacks are offered again, on this photo.
 * @type {(doc: Doc, theirs: Partial<Doc> & {work: Work}) => Partial<State>}
 */
function replaced(doc, theirs) {
  const offer = isDirty(doc) ? { text: CONFLICT, base: doc.saved, mine: doc.work } : doc.offer;
  const next = { ...doc, ...theirs, saved: theirs.work, sending: null, stale: false, merging: null, offer };
  return isDirty(doc) ? { doc: next, wanted: null, grid: null } : { doc: next };
}

/** @type {(state: State, record: WorkRecord) => Partial<State>} */
export function recordArrived({ doc }, record) {
  if (!doc) return {};
  return record.revision === doc.revision ? { doc: { ...doc, stale: false } } : replaced(doc, record);
}

/** @type {(state: State) => Partial<State>} */
export const beginSending = ({ doc }) => (doc ? { doc: { ...doc, sending: doc.work, past: [], future: [] } } : {});

/**
 * The dataset's word on the photo, after a conflict or a change elsewhere.
 * @type {(state: State, stored: StoredPhoto, conflict: boolean) => Partial<State>}
 */
export function storedArrived(state, stored, conflict) {
  const { doc } = state;
  if (doc?.stored?.key !== stored.key) return {};
  if (!conflict && stored.version === doc.stored.version) return savedInDataset(state, stored, []);
  const work = workOf(stored, doc.saved.objects, lastId(doc.work, doc.saved));
  return { ...replaced(doc, { work, stored, photo: stored.photo, past: [], future: [], travel: [] }), masks: {} };
}

/**
 * The dataset holds what was being sent. `keys` are those of the objects sent, in order.
 * @type {(state: State, stored: StoredPhoto, keys: number[]) => Partial<State>}
 */
export function savedInDataset(state, stored, keys) {
  const { doc } = state;
  if (!doc) return {};
  const sent = doc.sending ?? doc.saved;
  const written = differences(doc.saved, sent).map(({ id }) => id);
  const known = sent.objects.map((object) =>
    written.includes(object.id) ? { ...object, key: keys[written.indexOf(object.id)], version: "" } : object,
  );
  const saved = workOf(stored, known, lastId(doc.work, doc.saved, sent));
  // A mask that was just written is the stored one, so it stays on screen.
  const masks = { ...state.masks };
  for (const { id, recipe } of saved.objects.filter((object) => written.includes(object.id))) {
    if (masks[id]?.recipe === objectOf(sent, id)?.recipe) masks[id] = { ...masks[id], recipe };
  }
  const [work, ...others] = [doc.work, ...doc.past, ...doc.future].map((each) => rebased(each, sent, saved, written));
  const [past, future] = [others.slice(0, doc.past.length), others.slice(doc.past.length)];
  const labels = [...new Set([...state.source.labels, ...saved.objects.map((object) => object.name)])];
  return {
    doc: { ...doc, stored, saved, work, past, future, sending: null, stale: false },
    source: written.length ? unpublished({ ...state.source, labels }) : state.source,
    masks,
  };
}

/**
 * The dataset has undone or redone a step. Edits that were made while it did so go on top of the result.
 * @type {(state: State, stored: StoredPhoto) => Partial<State>}
 */
export function travelled({ doc, source }, stored) {
  if (!doc) return {};
  const saved = workOf(stored, doc.saved.objects, lastId(doc.work, doc.saved));
  const work = { ...doc.work, objects: reapplied(doc.saved, doc.work, saved) };
  const past = isDirty(doc) ? [saved] : [];
  return {
    doc: { ...doc, stored, saved, work, past, future: [], travel: doc.travel.slice(1) },
    source: unpublished(source),
  };
}
