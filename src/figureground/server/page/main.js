// Wires the page together, and opens what was open before.

import * as actions from "./actions.js";
import { listenToPointers } from "./gestures.js";
import { listenToKeys } from "./keys.js";
import { byId, drawPanels } from "./panels.js";
import { keepResultsFresh } from "./results.js";
import { listFolder } from "./service.js";
import { fit } from "./stage.js";
import { change, complain, onChange, set, travel } from "./state.js";
import { recall, remember } from "./storage.js";

function on(type, selector, action) {
  for (const target of selector ? document.querySelectorAll(selector) : [window]) {
    target.addEventListener(type, (event) => Promise.resolve(action(target, event)).catch(complain));
  }
}

on("click", "#open, #choose", () => byId("file").click());
on("change", "#file", (input) => actions.openFile(input.files[0])?.finally(() => (input.value = "")));
on("dragover", null, (_, event) => event.preventDefault());
on("drop", null, (_, event) => (event.preventDefault(), actions.openFile(event.dataTransfer.files[0])));
on("paste", null, (_, event) => actions.openFile(event.clipboardData.files[0]));
on("click", "#sample", actions.openSample);
on("click", "#previous", () => actions.step(-1));
on("click", "#next", () => actions.step(1));
on("click", "#undo", () => travel("past", "future"));
on("click", "#redo", () => travel("future", "past"));
on("click", "#save", actions.save);
on("click", "#add", actions.addObject);
on("click", "#auto", actions.findMainObject);
on("click", "#fit", () => fit());
on("click", "#restack", () => change({ ordered: false }));
on("click", "[data-tool]", (button) => set({ tool: button.dataset.tool }));
on("click", "[data-setting] button", (button) => set({ ground: button.value }));
on("click", "[data-choice] button", (button) => actions.choose(button.parentElement.dataset.choice, button.value));
on("click", "[data-format]", (button) => (byId("formats").hidePopover(), actions.exportAs(button.dataset.format)));
on("change", "#borders", (input) => set({ borders: input.checked }));
on("input", "#brush", (input) => set({ brush: +input.value }));
listenToPointers();
listenToKeys();
keepResultsFresh();
onChange(drawPanels);
drawPanels();

async function start() {
  const folder = await listFolder();
  set({ folder });
  // A service started on other files opens those, and not the last photo.
  const served = folder.entries[0]?.name ?? "";
  const last = (await recall("served")) === served ? await recall("source") : null;
  const source = last && (!last.key || folder.entries.some((entry) => entry.key === last.key)) ? last : folder.entries[0];
  await remember("served", served);
  if (source) await actions.open(source);
}

start().catch(complain);
