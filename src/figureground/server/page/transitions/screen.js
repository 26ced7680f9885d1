// Tools, the view and the grid: changes that leave the work as it is.

import { PAGE_SIZE, unpublished } from "../selectors.js";

const MARGIN = 12; // CSS pixels round a fitted photo.
const MAX_ZOOM = 64;
const SMALLEST_SIDE = 100; // CSS pixels.

/**
 * @typedef {"cursor" | "gesture" | "taking" | "panning" | "brush" | "ground" | "hard" | "borders" | "enlarged" | "panel" | "busy"} Plain
 * @type {(state: State, values: Partial<Pick<State, Plain>>) => Partial<State>}
 */
export const set = (_, values) => values;

/** @type {(state: State, text: string, error?: boolean) => Partial<State>} */
export const say = (_, text, error = false) => ({ message: text ? { text, error } : null });

/** @type {(state: State, tool: Tool) => Partial<State>} */
export const setTool = (_, tool) => ({ tool, gesture: null, preview: null, enlarged: false });

/** @type {(state: State, change: Finish) => Partial<State>} */
export function setFinish(state, change) {
  return { finish: Object.fromEntries(Object.entries({ ...state.finish, ...change }).filter(([, value]) => value)) };
}

/**
 * Show a box of the photo with its surroundings; by default the whole photo.
 * @type {(state: State, box?: Box) => Partial<State>}
 */
export function fit({ doc, size }, box) {
  if (!doc?.photo) return {};
  const [x0, y0, x1, y1] = box ?? [0, 0, doc.photo.width, doc.photo.height];
  const [width, height] = size.map((length) => Math.max(1, box ? 0.6 * length : length - 2 * MARGIN));
  const zoom = Math.min(MAX_ZOOM, width / (x1 - x0), height / (y1 - y0));
  return { view: { x: (size[0] - (x0 + x1) * zoom) / 2, y: (size[1] - (y0 + y1) * zoom) / 2, zoom, fitted: !box } };
}

/** @type {(state: State, size: Point) => Partial<State>} */
export const resize = (state, size) => ({ size, ...(state.view.fitted ? fit({ ...state, size }) : {}) });

/** @type {(state: State, factor: number, about?: Point, by?: Point) => Partial<State>} */
export function zoomAndPan({ doc, view, size }, factor, [x, y] = [size[0] / 2, size[1] / 2], [dx, dy] = [0, 0]) {
  if (!doc?.photo) return {};
  const least = SMALLEST_SIDE / Math.max(doc.photo.width, doc.photo.height);
  const zoom = Math.min(MAX_ZOOM, Math.max(least, view.zoom * factor));
  const ratio = zoom / view.zoom;
  return { view: { x: x - (x - view.x) * ratio + dx, y: y - (y - view.y) * ratio + dy, zoom, fitted: false } };
}

/** @type {(state: State, of: Grid["of"], offset?: number) => Partial<State>} */
export function showGrid(state, of, offset = of === "photos" ? (state.doc?.place?.offset ?? 0) : 0) {
  const start = Math.max(0, offset - (offset % PAGE_SIZE));
  return { grid: { of, offset: start, page: null, seen: [], skipped: [], approvals: state.grid?.approvals ?? [] } };
}

/**
 * The open photo's place is found again, since the filters may have changed.
 * @type {(state: State) => Partial<State>}
 */
export const closeGrid = ({ doc }) => ({ grid: null, trail: [], wanted: doc?.stored ? { key: doc.stored.key } : null });

/** @type {(state: State, change: Partial<Filters>) => Partial<State>} */
export const filter = (state, change) => ({
  filters: { ...state.filters, ...change },
  ...showGrid(state, state.grid?.of ?? "photos", 0),
});

/** @type {(state: State, key: number) => Partial<State>} */
export const markSeen = ({ grid }, key) => (grid ? { grid: { ...grid, seen: [...grid.seen, key] } } : {});

/** @type {(state: State, key: number) => Partial<State>} */
export function toggleSkipped({ grid }, key) {
  if (!grid) return {};
  const others = grid.skipped.filter((each) => each !== key);
  return { grid: { ...grid, skipped: others.length < grid.skipped.length ? others : [...others, key] } };
}

/** @type {(state: State, approvals: string[]) => Partial<State>} */
export const gridChanged = ({ grid, source }, approvals) =>
  grid ? { grid: { ...grid, page: null, seen: [], approvals }, source: unpublished(source) } : {};
