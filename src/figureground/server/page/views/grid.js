// A dataset's photos or masks, a page at a time.

import { approvable, approveGrid, undoGridApproval } from "../actions.js";
import { PAGE_SIZE } from "../selectors.js";
import { datasetPath } from "../service.js";
import { dispatch } from "../store.js";
import { html } from "../vendor/lit-html.js";
import { choice, iconButton, inputOf, menu, percent } from "./controls.js";

/** @type {Record<string, [string, string][]>} */
const STATES = {
  objects: [
    ["", "Any state"],
    ["unreviewed", "Unreviewed"],
    ["doubtful", "Doubtful"],
    ["edited", "Edited"],
    ["approved", "Approved"],
  ],
  photos: [
    ["empty", "No objects"],
    ["failed", "Unreadable"],
  ],
};
/** @type {[string, string][]} */
const CONFIDENCES = [
  ["", "Any confidence"],
  ["0.5", "Under 50%"],
  ["0.7", "Under 70%"],
  ["0.8", "Under 80%"],
  ["0.9", "Under 90%"],
];
/** @type {[string, string][]} */
const ORDERS = [
  ["dataset", "In order"],
  ["confidence", "Least sure first"],
];

/** @type {(state: State, grid: Grid) => unknown} */
function filterBar({ filters, source }, grid) {
  const states = [...STATES.objects, ...(grid.of === "photos" ? STATES.photos : [])];
  const labels = source.labels.map((label) => /** @type {[string, string]} */ ([label, label]));
  return html`<div class="bar">
    ${choice("Show", { photos: "Photos", objects: "Masks" }, grid.of, (of) => dispatch("showGrid", /** @type {Grid["of"]} */ (of)))}
    <input id="search" type="search" placeholder="Search names" aria-label="Search names" .value=${filters.search}
      @input=${(/** @type {Event} */ event) => dispatch("filter", { search: inputOf(event).value })}>
    ${menu("Label", [["", "Any label"], ...labels], filters.label, (label) => dispatch("filter", { label }))}
    ${menu("State", states, filters.state, (state) => dispatch("filter", { state }))}
    ${menu("Confidence", CONFIDENCES, filters.max_confidence, (limit) => dispatch("filter", { max_confidence: limit }))}
    ${menu("Order", ORDERS, filters.order, (order) => dispatch("filter", { order }))}
  </div>`;
}

/** @type {(grid: Grid, row: Row) => unknown} */
function tile(grid, { photo, key, version, name, label, state, confidence, doubtful, count, error }) {
  const facts = key === undefined ? [error ? "unreadable" : `${count} ${count === 1 ? "object" : "objects"}`] : [label];
  const picture = datasetPath(`photos/${photo}/thumbnail`, { object: key, version });
  const markable = key !== undefined && state !== "approved";
  /** @param {KeyboardEvent} event */
  const skipOnX = (event) => markable && event.key.toLowerCase() === "x" && dispatch("toggleSkipped", key);
  return html`<li class=${state} title=${error ?? name} @keydown=${skipOnX}>
    <button class="open" @click=${() => dispatch("want", { key: photo, object: key })}>
      <img loading="lazy" src=${picture} alt="" @load=${() => key === undefined || dispatch("markSeen", key)}>
      <b>${name}</b>
      <small class=${error || (doubtful && state !== "approved") ? "doubtful" : ""}>${[...facts, percent(confidence), ["approved", "edited"].includes(state) && state].filter(Boolean).join(" · ")}</small>
    </button>
    ${
      markable
        ? html`<label title="Approve with the rest (X)"><input type="checkbox" aria-label="Approve with the rest"
            .checked=${!grid.skipped.includes(key)} @change=${() => dispatch("toggleSkipped", key)}></label>`
        : ""
    }
  </li>`;
}

/** @param {Grid} grid */
function pageBar(grid) {
  const { of, offset, page } = grid;
  const [total, count] = [page?.total ?? 0, approvable(grid).length];
  /** @param {Event} event */
  const jump = (event) => {
    const place = Math.min(inputOf(event).valueAsNumber, total) - 1;
    inputOf(event).value = "";
    if (place >= 0 && of === "photos") dispatch("want", { offset: place });
    else if (place >= 0) dispatch("showGrid", of, place);
  };
  return html`<div class="bar">
    ${iconButton("left", "Previous page (Page Up)", () => dispatch("showGrid", of, offset - PAGE_SIZE), !offset)}
    <span id="range">${page ? (total ? `${offset + 1} to ${offset + page.rows.length} of ${total}` : "Nothing matches") : "…"}</span>
    ${iconButton("right", "Next page (Page Down)", () => dispatch("showGrid", of, offset + PAGE_SIZE), offset + PAGE_SIZE >= total)}
    <input id="jump" type="number" min="1" placeholder="Go to" aria-label="Go to number"
      @keydown=${(/** @type {KeyboardEvent} */ event) => event.key === "Enter" && jump(event)}>
    <span class="gap"></span>
    ${grid.approvals.length ? html`<button id="unapprove" title="Ctrl+Z" @click=${undoGridApproval}>Take back</button>` : ""}
    ${
      of === "objects"
        ? html`<button id="approve-grid" class="primary" title="S" ?disabled=${!count}
            @click=${(/** @type {MouseEvent} */ event) => event.detail > 1 || approveGrid()}>Approve these ${count}</button>`
        : ""
    }
  </div>`;
}

/** @param {State} state */
export function gridView(state) {
  const { grid } = state;
  return grid
    ? html`${filterBar(state, grid)}<ol>${grid.page?.rows.map((row) => tile(grid, row))}</ol>${pageBar(grid)}`
    : "";
}
