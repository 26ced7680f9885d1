// The bar at the top: where you are, whether it is saved, and the exports.

import { approveAndGoOn, exportDataset, exportPhoto } from "../actions.js";
import { hasDataset, isSaved, nextAction, objects, saveFailure } from "../selectors.js";
import { dispatch } from "../store.js";
import { html } from "../vendor/lit-html.js";
import { icon, iconButton } from "./controls.js";

const PHOTO_FORMATS = {
  png: ["Cut-out", "PNG"],
  jpg: ["Cut-out", "JPEG"],
  clipboard: ["Copy", "clipboard"],
  mask: ["Mask", "PNG"],
  psd: ["Layers", "PSD"],
  ora: ["Layers", "OpenRaster"],
  coco: ["Annotations", "COCO"],
  labelme: ["Annotations", "labelme"],
};
/** @type {Record<string, string[]>} */
const DATASET_FORMATS = {
  cutouts: ["Cut-outs", "PNG"],
  coco: ["Dataset", "COCO"],
  yolo: ["Dataset", "YOLO"],
  labelme: ["Dataset", "labelme"],
  cvat: ["Dataset", "CVAT"],
  png: ["Label images", "PNG"],
  mots: ["Tracks", "MOTS"],
  "cvat-video": ["Tracks", "CVAT"],
  davis: ["Tracks", "DAVIS"],
  webm: ["Cut-out video", "WebM"],
  mp4: ["Video with masks", "MP4"],
};

/** @type {(format: string, names: string[], act: (format: string) => unknown, disabled: boolean) => unknown} */
const formatButton = (format, [what, kind], act, disabled) =>
  html`<button data-format=${format} ?disabled=${disabled} popovertarget="formats" popovertargetaction="hide"
    @click=${() => act(format)}>${what} <small>${kind}</small></button>`;

/** @param {State} state */
function exportMenu(state) {
  const { formats, task, kind } = state.source;
  const own = Object.entries(PHOTO_FORMATS).map(([format, names]) =>
    formatButton(format, names, exportPhoto, !objects(state).length),
  );
  const all = formats.map((format) =>
    formatButton(format, DATASET_FORMATS[format] ?? [format, ""], exportDataset, Boolean(task?.running)),
  );
  return html`<div id="formats" popover>
    <div id="this-photo">${all.length ? html`<h2>This photo</h2>` : ""}${own}</div>
    ${all.length ? html`<div id="all-photos"><h2>${kind === "clip" ? "The whole clip" : "All photos"}</h2>${all}</div>` : ""}
  </div>`;
}

/** @param {State} state */
function savedText({ doc, source, offline }) {
  if (!doc?.stored) return "";
  if (saveFailure(doc) || (offline && !isSaved(doc))) return "Not saved";
  if (!isSaved(doc)) return "Saving…";
  return source.published || source.publishing_error ? "Saved" : "Saved; writing files…";
}

/** @param {State} state */
export function headerView(state) {
  const { doc } = state;
  const place = doc?.place;
  const canUndo = doc && (doc.past.length || doc.sending || nextAction(doc, true));
  const canRedo = doc && (doc.future.length || (!doc.past.length && nextAction(doc, false)));
  return html`
    <h1><img src="/page/icon.svg" alt=""><span>figureground</span></h1>
    ${
      hasDataset(state)
        ? html`<button id="browse" title="All photos (G) or masks (M)" aria-label="All photos" aria-pressed=${state.grid !== null}
            @click=${() => (state.grid ? dispatch("closeGrid") : dispatch("showGrid", "photos"))}>${icon("grid")}<span class="wide">All</span></button>`
        : html`<button title="Open a photo (O)" aria-label="Open"
            @click=${() => document.getElementById("file")?.click()}>${icon("open")}<span class="wide">Open</span></button>`
    }
    <nav aria-label="Photos">
      ${place ? iconButton("left", "Previous (Page Up)", () => dispatch("step", -1), place.offset < 1 && !state.trail.length) : ""}
      <span id="title"><b>${doc?.name}</b>${place ? html`<span>${place.offset + 1} of ${place.total}</span>` : ""}</span>
      ${place ? iconButton("right", "Next (Page Down)", () => dispatch("step", 1), place.offset + 1 >= place.total) : ""}
    </nav>
    <span id="saved" role="status">${savedText(state)}</span>
    ${iconButton("undo", "Undo (Ctrl+Z)", () => dispatch("travel", true), !canUndo)}
    ${iconButton("redo", "Redo (Ctrl+Shift+Z)", () => dispatch("travel", false), !canRedo)}
    ${
      doc?.stored
        ? html`<button id="approve" class="primary" title="Approve this photo's masks and go on (S)" aria-label="Approve"
            @click=${(/** @type {MouseEvent} */ event) => event.detail > 1 || approveAndGoOn()}>${icon("check")}<span class="wide">Approve</span></button>`
        : ""
    }
    <button id="export" class=${doc?.stored ? "" : "primary"} popovertarget="formats"
      ?disabled=${!objects(state).length && !hasDataset(state)}>Export</button>
    ${iconButton("panel", "Objects and options", () => dispatch("set", { panel: !state.panel }))}
    ${exportMenu(state)}`;
}
