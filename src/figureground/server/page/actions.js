// What buttons and keys do.

import { ask, saveCorrection, send } from "./service.js";
import { fit } from "./stage.js";
import { active, change, changeRecipe, placed, say, set, state, withNewObject } from "./state.js";
import { recall, remember } from "./storage.js";

const ENDINGS = { png: "-cutout.png", mask: "-mask.png", psd: ".psd", ora: ".ora", coco: "-coco.json", labelme: ".json" };
let opening = 0;

export async function open(source) {
  const turn = ++opening;
  say("Opening…");
  const { object, ...info } = await send(source);
  const photo = { ...info, source, key: object ? `${info.id}:${source.key}` : info.id };
  photo.picture = await createImageBitmap(await (await ask(photo, "preview")).blob());
  const saved = (await recall(`work:${photo.key}`)) ?? { work: withNewObject(undefined, object), past: [], future: [] };
  if (turn !== opening) return;
  set({ photo, ...saved, masks: new Map(), ticks: [], tool: object ? "keep" : "box" });
  const margin = object && Math.max(object.box[2] - object.box[0], object.box[3] - object.box[1]) / 3;
  fit(object?.box.map((value, side) => value + (side < 2 ? -margin : margin)));
  say(placed().length ? "" : "Drag a box round the object.");
  await remember("source", source);
}

export const openFile = (file) => file && open({ name: file.name, file });
export const openSample = () => open({ name: "coffee.jpg", key: "" });
export const entryIndex = () => state.folder.entries.findIndex((entry) => entry.key === state.photo?.source.key);

export async function step(by) {
  const entry = state.folder.entries[entryIndex() + by];
  if (entry) await open(entry);
}

export async function save() {
  const entry = state.folder.entries[entryIndex()];
  if (!state.folder.review || !entry || !active().placed) return;
  await saveCorrection(entry.key, active().recipe);
  entry.reviewed = true;
  set();
  await step(1);
  say("Saved.");
}

export function addObject() {
  if (active().placed && !state.folder.review) change(withNewObject(state.work));
  set({ tool: "box" });
  say("Drag a box round the next object.");
}

export function removeObject(id = state.work.active) {
  const objects = state.work.objects.filter((object) => object.id !== id);
  change(objects.length ? { objects, active: objects.at(-1).id } : withNewObject());
}

export function moveObject(id, by) {
  const objects = [...state.work.objects];
  const index = objects.findIndex((object) => object.id === id);
  objects.splice(index + by, 0, ...objects.splice(index, 1));
  change({ objects, ordered: true });
}

export const findMainObject = () => changeRecipe({ box: null, base: null, background: "outside", pick: 1, hints: [] });

export function choose(option, value) {
  const method = option === "background" && value === "inside" ? { method: "adaptive" } : {};
  changeRecipe({ [option]: value, ...method, pick: 1, base: null }, { place: false });
}

export function pick(number) {
  if (active().placed && number <= state.hypotheses.list.length) changeRecipe({ pick: number });
}

export async function exportAs(format) {
  if (!placed().length) return;
  const { photo } = state;
  say("Exporting at full size…");
  const wanted = {
    objects: placed().map((object) => object.recipe),
    ordered: state.work.ordered,
    format: format === "clipboard" ? "png" : format,
    photo_name: photo.source.name,
  };
  const file = ask(photo, "export", wanted).then((response) => response.blob());
  if (format === "clipboard") {
    if (!navigator.clipboard) throw new Error("The browser allows copying only on localhost or over HTTPS.");
    await navigator.clipboard.write([new ClipboardItem({ "image/png": file })]);
    return say("Copied.");
  }
  const download = photo.source.name.replace(/\.[^.]*$/, "") + ENDINGS[format];
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await file), download });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  say(`Exported ${download}`);
}
