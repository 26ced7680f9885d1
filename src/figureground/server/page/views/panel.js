// The panel beside the photo: its objects, the active one's options, and the finish.

import { setBackgroundPicture, startNewObject } from "../actions.js";
import { active, hypothesesKey, objects, stacked } from "../selectors.js";
import { dispatch } from "../store.js";
import { html } from "../vendor/lit-html.js";
import { colourOf } from "../work.js";
import { checkbox, choice, icon, iconButton, inputOf, menu, percent, slider } from "./controls.js";

const GROUNDS = { photo: "Photo", checks: "Checks", black: "Black", white: "White", mask: "Mask" };
/** @type {Record<string, string>} */
const METHODS = { network: "Network", adaptive: "Adaptive", sam: "SAM" };
const CANVASES = ["1000 × 1000", "2000 × 2000", "1080 × 1350", "1920 × 1080"];

/** @type {(state: State, object: Item) => unknown} */
function objectRow(state, object) {
  const { id, name, approved } = object;
  const { cut, error } = state.masks[id] ?? {};
  const note = error ? "failed" : cut?.empty ? "no mask" : percent(cut?.confidence);
  const doubtful = !approved && (error || (object.recipe.base ? object.doubtful : cut?.doubtful));
  return html`<li aria-current=${id === state.doc?.active}>
    <button class="quiet select" @click=${() => dispatch("select", id)}>
      <svg viewBox="0 0 24 24" aria-hidden="true"><circle cx="12" cy="12" r="7" fill=${colourOf(object)} stroke="none"/></svg>
      <span>${name}</span>
      <small class=${doubtful ? "doubtful" : ""} title="Expected overlap with the true mask">${doubtful ? "check · " : ""}${note}</small>
    </button>
    ${
      state.doc?.stored
        ? html`<button class="quiet check" title="Approved (V)" aria-label="Approved" aria-pressed=${Boolean(approved)}
            @click=${() => dispatch("toggleApproval", id)}>${icon("check")}</button>`
        : ""
    }
    ${iconButton("close", "Remove (Delete)", () => dispatch("removeObject", id))}
  </li>`;
}

/** @type {(state: State, object: Item) => unknown} */
function nameField(state, { id, name }) {
  const stored = state.doc?.stored;
  /** @param {Event} event */
  const commit = (event) => {
    const input = inputOf(event);
    if (input.value.trim()) dispatch("rename", id, input.value.trim());
    input.value = input.value.trim() || name;
  };
  /** @param {KeyboardEvent} event */
  const leave = (event) => event.key === "Enter" && setTimeout(() => document.getElementById("stage")?.focus());
  const layered = objects(state).length > 1 && (!stored || state.source.kind === "folder");
  return html`<div class="row">
    <input id="name" aria-label=${stored ? "Label" : "Name"} title="Choose or type one (L)" maxlength="200" list="labels"
      .value=${name} @change=${commit} @keydown=${leave} @focus=${(/** @type {Event} */ event) => inputOf(event).select()}>
    <datalist id="labels">${stored ? state.source.labels.map((label) => html`<option value=${label}></option>`) : ""}</datalist>
    ${layered ? [iconButton("up", "Bring forward", () => dispatch("moveObject", 1)), iconButton("down", "Send backward", () => dispatch("moveObject", -1))] : ""}
  </div>`;
}

/** @type {(state: State, object: Item) => unknown} */
function objectOptions(state, object) {
  const { recipe } = object;
  const list = state.hypotheses?.of === hypothesesKey(state) ? state.hypotheses.list : [];
  const named = list.findIndex(({ origin }) => origin === recipe.origin) + 1;
  const picked =
    recipe.pick === 1 || list[recipe.pick - 1]?.origin === recipe.origin ? recipe.pick : named || recipe.pick;
  const methods = Object.fromEntries(state.source.methods.map((method) => [method, METHODS[method] ?? method]));
  const method = recipe.method ?? (recipe.background === "inside" ? "adaptive" : state.source.methods[0]);
  const sides = { outside: "Ground outside box", inside: "Inside it" };
  return html`<section>
    <h2>${state.doc?.stored ? "Label" : "Name"}</h2>
    ${nameField(state, object)}
    <h2>Alternatives</h2>
    <div id="hypotheses">${list.map(
      ({ origin, confidence, thumbnail }, index) =>
        html`<button title="${origin}, ${percent(confidence)}" aria-pressed=${!recipe.base && index + 1 === picked}
          @click=${() => dispatch("pick", index + 1)}><img src=${thumbnail} alt="Alternative"><b>${index + 1}</b></button>`,
    )}</div>
    ${choice("Method", methods, method, (value) => dispatch("setMethod", value))}
    ${choice("Background", sides, recipe.background, (value) => dispatch("setBackground", value), !recipe.box)}
  </section>`;
}

/** @param {State} state */
function finishOptions(state) {
  const { finish } = state;
  /** @param {Finish} change */
  const set = (change) => dispatch("setFinish", change);
  const coloured = finish.background?.startsWith("#");
  const background = finish.picture ? "picture" : coloured ? "colour" : (finish.background ?? "");
  /** @param {string} value */
  const setBackground = (value) => {
    if (value === "picture") document.getElementById("backdrop")?.click();
    else set({ background: value === "colour" ? "#ffffff" : value, picture: undefined });
  };
  /** @param {string} value */
  const setFrame = (value) => {
    const canvas = value.includes("×") ? /** @type {Point} */ (value.split("×").map(Number)) : undefined;
    set({ crop: value === "crop", canvas, fill: canvas && (finish.fill ?? 0.85) });
  };
  /** @type {[string, string][]} */
  const frames = [
    ["", "The whole photo"],
    ["crop", "Cropped to the objects"],
    ...CANVASES.map((size) => /** @type {[string, string]} */ ([size, size])),
  ];
  return html`<details id="finish" ?open=${!state.doc?.stored}><summary>Finish</summary>
    ${checkbox("Erase the objects from the photo", finish.erase, (erase) => set({ erase }))}
    <fieldset ?disabled=${Boolean(finish.erase)}>
      ${choice("Backdrop", { "": "Clear", colour: "Colour", blur: "Blur", picture: "Picture" }, background, setBackground)}
      <input id="backdrop" type="file" accept="image/*" hidden @change=${(/** @type {Event} */ event) => setBackgroundPicture(inputOf(event).files?.[0])}>
      ${
        coloured
          ? html`<label class="row"><span>Colour</span><input type="color" .value=${finish.background ?? ""}
              @input=${(/** @type {Event} */ event) => set({ background: inputOf(event).value })}></label>`
          : ""
      }
      <div class="row">${menu("Frame", frames, finish.crop ? "crop" : (finish.canvas?.join(" × ") ?? ""), setFrame)}</div>
      ${finish.canvas ? slider("Fill", [30, 100], 100 * (finish.fill ?? 1), (share) => set({ fill: share / 100 })) : ""}
      ${slider("Outline", [0, 60], finish.outline ?? 0, (outline) => set({ outline }))}
      ${checkbox("Shadow", finish.shadow, (shadow) => set({ shadow }))}
    </fieldset>
  </details>`;
}

/** @param {Action[]} history */
const historyList = (history) =>
  html`<details id="history"><summary>History</summary><ol>${history.map(
    (action) =>
      html`<li class="row"><span class=${action.undone ? "undone" : ""}>${action.changes.join(", ").replace("approved", "approval")}</span>
      <button class="quiet link" @click=${() => dispatch("toggleAction", action)}>${action.undone ? "Redo" : "Take back"}</button></li>`,
  )}</ol></details>`;

/** @param {State} state */
export function panelView(state) {
  const [{ doc }, object] = [state, active(state)];
  if (!doc?.photo) return "";
  return html`
    <section>
      <h2>Objects <button id="add" class="quiet link" title="Add an object (N)" @click=${startNewObject}>+ Add</button></h2>
      <ol id="objects">${stacked(state)
        .toReversed()
        .map((each) => objectRow(state, each))}</ol>
      ${doc.work.ordered ? html`<button id="restack" class="quiet link" @click=${() => dispatch("restack")}>Stack by ownership again</button>` : ""}
    </section>
    ${object ? objectOptions(state, object) : ""}
    <section>
      <h2>View</h2>
      ${choice("Ground", GROUNDS, state.ground, (ground) => dispatch("set", { ground }))}
      ${choice("Edge", { soft: "Soft edge", hard: "Hard edge" }, state.hard ? "hard" : "soft", (edge) => dispatch("set", { hard: edge === "hard" }))}
      ${slider("Brush", [1, 60], state.brush, (brush) => dispatch("set", { brush }))}
      ${checkbox("Show who owns each border", state.borders, (borders) => dispatch("set", { borders }))}
    </section>
    ${finishOptions(state)}
    ${doc.stored?.history.length ? historyList(doc.stored.history) : ""}`;
}
