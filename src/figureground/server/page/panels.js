// Everything round the stage, drawn from the state.

import { entryIndex, moveObject, pick, removeObject } from "./actions.js";
import { hypothesesKey } from "./results.js";
import { active, change, changeRecipe, colourOf, placed, state } from "./state.js";

export const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
let listed;
let listedIds;

function press(selector, isPressed) {
  document.querySelectorAll(selector).forEach((button, index) => button.setAttribute("aria-pressed", isPressed(button, index)));
}

function objectRow(object) {
  const row = byId("object").content.firstElementChild.cloneNode(true);
  const select = () => state.work.active !== object.id && change({ active: object.id }, { undoable: false });
  row.style.setProperty("--colour", colourOf(object));
  row.querySelector(".dot").onclick = row.querySelector("input").onfocus = select;
  row.querySelector("input").onchange = (event) => changeRecipe({ name: event.target.value }, { id: object.id, place: false });
  row.querySelector(".remove").onclick = () => removeObject(object.id);
  for (const button of row.querySelectorAll("[data-move]")) button.onclick = () => moveObject(object.id, +button.dataset.move);
  return row;
}

function drawObjects() {
  const frontFirst = state.work.objects.toReversed();
  const ids = frontFirst.map((object) => object.id).join();
  if (ids !== listedIds) byId("objects").replaceChildren(...frontFirst.map(objectRow));
  listedIds = ids;
  frontFirst.forEach((object, index) => {
    const row = byId("objects").children[index];
    const [name, mask] = [row.querySelector("input"), object.placed && state.masks.get(object.id)];
    row.setAttribute("aria-current", object === active());
    if (name !== document.activeElement) name.value = object.recipe.name;
    row.querySelector("small").textContent = mask?.picture ? percent(mask.confidence) : "";
    for (const button of row.querySelectorAll("[data-move]")) button.disabled = !frontFirst[index - button.dataset.move];
  });
  byId("restack").hidden = !state.work.ordered;
}

function drawHypotheses() {
  const list = state.hypotheses.of === hypothesesKey() ? state.hypotheses.list : null;
  if (list !== listed) {
    const buttons = (list ?? []).map((hypothesis, index) => {
      const button = Object.assign(document.createElement("button"), { onclick: () => pick(index + 1) });
      button.title = `${hypothesis.origin}, ${percent(hypothesis.confidence)}`;
      button.append(
        Object.assign(new Image(), { src: hypothesis.thumbnail, alt: "Alternative" }),
        Object.assign(document.createElement("b"), { textContent: index + 1 }),
      );
      return button;
    });
    byId("hypotheses").replaceChildren(...buttons);
  }
  listed = list;
  press("#hypotheses button", (_, index) => index + 1 === active().recipe.pick);
}

function drawHeader() {
  const [{ entries, review }, index] = [state.folder, entryIndex()];
  const count = index >= 0 && entries.length > 1 ? ` · ${index + 1} of ${entries.length}` : "";
  byId("title").textContent = state.photo ? state.photo.source.name + count + (entries[index]?.reviewed ? " · saved" : "") : "";
  byId("previous").hidden = byId("next").hidden = entries.length < 2;
  byId("previous").disabled = index < 1;
  byId("next").disabled = index === entries.length - 1;
  byId("undo").disabled = !state.past.length;
  byId("redo").disabled = !state.future.length;
  byId("export").disabled = !placed().length;
  byId("save").hidden = !review || index < 0;
  byId("add").hidden = review;
  byId("export").classList.toggle("primary", byId("save").hidden);
}

export function drawPanels() {
  document.body.classList.toggle("empty", !state.photo);
  drawHeader();
  if (!state.photo) return;
  drawObjects();
  drawHypotheses();
  press("[data-tool]", (button) => button.dataset.tool === state.tool);
  press("[data-setting] button", (button) => button.value === state.ground);
  press("[data-choice] button", (button) => button.value === active().recipe[button.parentElement.dataset.choice]);
}
