// Wires the page together.

import { openFile } from "./actions.js";
import { keepCutting } from "./effects/cutting.js";
import { keepOpening } from "./effects/opening.js";
import { keepSaving } from "./effects/saving.js";
import { listenToKeys } from "./keys.js";
import { status } from "./selectors.js";
import { listenToPointers } from "./stage/gestures.js";
import { keepOverlayDrawn } from "./stage/overlay.js";
import { keepSceneDrawn } from "./stage/scene.js";
import { complain, dispatch, state, watch } from "./store.js";
import { render } from "./vendor/lit-html.js";
import { gridView } from "./views/grid.js";
import { headerView } from "./views/header.js";
import { panelView } from "./views/panel.js";
import { noticesView, timelineView, toolsView } from "./views/stage.js";

const VIEWS = {
  header: headerView,
  tools: toolsView,
  notices: noticesView,
  timeline: timelineView,
  panel: panelView,
  grid: gridView,
};
const MESSAGE_MS = 5000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

function renderViews() {
  const { classList, dataset } = document.body;
  classList.toggle("empty", !state.doc);
  classList.toggle("browsing", state.grid !== null);
  classList.toggle("panel-open", state.panel);
  dataset.status = status(state);
  for (const [id, view] of Object.entries(VIEWS)) render(view(state), byId(id));
}

// The pointer and the view change at every frame, and concern the canvases alone.
watch(({ cursor, view, gesture, preview, ...rest }) => Object.values(rest), renderViews);
watch(
  ({ grid }) => [grid !== null],
  () => byId(state.grid ? "grid" : "stage").focus(),
);
watch(
  ({ message }) => [message],
  () => {
    const { message } = state;
    const lasting = message?.error || message?.text.includes("\n");
    if (message && !lasting) setTimeout(() => state.message === message && dispatch("say", ""), MESSAGE_MS);
  },
);

const file = /** @type {HTMLInputElement} */ (byId("file"));
file.addEventListener("change", () => {
  openFile(file.files?.[0]);
  file.value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  openFile(event.dataTransfer?.files[0]);
});
document.addEventListener("paste", (event) => openFile(event.clipboardData?.files[0]));
addEventListener("unhandledrejection", (event) => complain(event.reason));

listenToPointers(/** @type {HTMLCanvasElement} */ (byId("stage")));
listenToKeys();
keepSceneDrawn();
keepOverlayDrawn();
keepCutting();
keepSaving();
keepOpening();
renderViews();
