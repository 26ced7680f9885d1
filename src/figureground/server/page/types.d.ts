// The page's state, and what the service sends. Coordinates are pixels of the full photo unless they say otherwise.

type Point = [number, number];
type Box = [number, number, number, number];
type HintKind = "keep" | "drop" | "add" | "erase";
type Tool = HintKind | "box" | "pan";

interface Hint {
  kind: HintKind;
  points: Point[];
  radius: number;
}

/** How a mask is made; see `Recipe` in schemas.py. */
interface Recipe {
  box: Box | null;
  method: string | null;
  background: string;
  select: string;
  pick: number;
  origin: string | null;
  hints: Hint[];
  base: string | null;
  applied: number;
}

/** An object in the photo. `id` is the page's own; `key` and `version` are the dataset's, once it is stored there. */
interface Item {
  id: number;
  name: string;
  recipe: Recipe;
  approved?: boolean;
  doubtful?: boolean;
  key?: number;
  version?: string;
}

/** What undo returns to. It is never changed in place. `stamp` names the edit that made it. */
interface Work {
  objects: Item[];
  ordered: boolean;
  stamp: string;
}

/** A loose photo's work in the browser's storage. */
interface WorkRecord {
  work: Work;
  past: Work[];
  future: Work[];
  revision: number;
}

/** Edits to a dataset's photo that the service has not confirmed. */
interface Unsaved {
  version: string;
  work: Work;
  saved: Work;
  sending: Work | null;
}

interface PhotoInfo {
  id: string;
  width: number;
  height: number;
  levels: number;
  notes: string[];
}

interface Action {
  id: string;
  undone: boolean;
  changes: string[];
}

interface StoredPhoto {
  key: number;
  name: string;
  version: string;
  photo: PhotoInfo | null;
  error: string | null;
  objects: Omit<Item, "id">[];
  history: Action[];
}

/** The open photo. It is either loose, and has its `file`, or `stored` in the dataset. */
interface Doc extends WorkRecord {
  name: string;
  photo: PhotoInfo | null;
  file?: Blob;
  stored?: StoredPhoto;
  place?: { offset: number; total: number };
  storageKey: string;
  /** The key under which to note that its edits from version 0.2 have been taken over or discarded. */
  upgrading?: string;
  active: number | null;
  /** The page selected it on opening. Arrow keys must not cut again a stored mask that nobody chose. */
  preselected: boolean;
  /** Further edits of this kind join the last undo step. */
  merging: string | null;
  saved: Work;
  sending: Work | null;
  /** Steps through the dataset's history that are still to be sent. */
  travel: { undone: boolean; id?: string }[];
  stale: boolean;
  failure: { work: Work; text: string } | null;
  /** Edits that were not applied, and the work that they were made on. */
  offer: { text: string; base: Work; mine: Work } | null;
}

interface CutAnswer {
  box: Box;
  level: number;
  mask: string;
  empty: boolean;
  confidence: number;
  doubtful: boolean;
  prompt_box: Box | null;
}

/** What is on screen for a recipe: a draft, or the real cut if `fine`. */
interface Mask {
  recipe: Recipe;
  fine: boolean;
  soft: boolean;
  cut?: CutAnswer & { picture: HTMLImageElement };
  error?: string;
}

interface Task {
  name: string;
  done: number;
  total: number;
  running: boolean;
  failed: boolean;
  lines: string[];
}

/** What the service was started on. */
interface Source {
  kind: "none" | "photo" | "folder" | "dataset" | "clip";
  id: string;
  name: string;
  methods: string[];
  labels: string[];
  formats: string[];
  published: boolean;
  publishing_error: string | null;
  task: Task | null;
}

type Filters = Record<"search" | "label" | "state" | "max_confidence" | "order", string>;

interface Row {
  photo: number;
  name: string;
  state: string;
  confidence: number | null;
  count?: number;
  error?: string | null;
  key?: number;
  version?: string;
  label?: string;
  doubtful?: boolean;
}

interface Grid {
  of: "photos" | "objects";
  offset: number;
  page: { total: number; rows: Row[] } | null;
  /** Keys of the masks whose pictures have appeared, and of those that the user has left out. */
  seen: number[];
  skipped: number[];
  approvals: string[];
}

/** A photo to open: a file, or a place in the dataset. */
interface Wanted {
  file?: Blob;
  name?: string;
  key?: number;
  offset?: number;
  by?: number;
  object?: number;
}

/** CSS pixels = photo pixels * zoom + (x, y). */
interface View {
  x: number;
  y: number;
  zoom: number;
  fitted: boolean;
}

interface Finish {
  erase?: boolean;
  background?: string;
  crop?: boolean;
  canvas?: Point;
  fill?: number;
  shadow?: boolean;
  outline?: number;
  picture?: { file: Blob; id: string };
}

interface State {
  tab: string;
  edits: number;
  source: Source;
  offline: boolean;
  wanted: Wanted | null;
  /** The photos that Next was pressed on. Previous returns to them, though editing has moved or filtered them out. */
  trail: Wanted[];
  doc: Doc | null;
  masks: Record<number, Mask>;
  hypotheses: { of: string; list: { origin: string; confidence: number; thumbnail: string }[] } | null;
  stacking: { of: Recipe[]; order: number[]; ticks: number[][] } | null;
  finished: { of: unknown[]; url: string; error: string } | null;
  /** The mask under the pointer, or of the box being drawn. */
  preview: { of: Point | Recipe; mask: Mask | null } | null;
  /** A click that takes the object under it once that is known. */
  taking: Point | null;
  /** What is being drawn. It enters the work only on release. */
  gesture: { stroke?: Hint; recipe?: Recipe } | null;
  cursor: Point | null;
  size: Point;
  view: View;
  tool: Tool;
  panning: boolean;
  brush: number;
  ground: string;
  hard: boolean;
  borders: boolean;
  method: string | null;
  label: string;
  finish: Finish;
  enlarged: boolean;
  panel: boolean;
  filters: Filters;
  grid: Grid | null;
  busy: string | null;
  message: { text: string; error: boolean } | null;
}
