// What lies round and over the stage: the tools, notices, and a clip's timeline.

import { stopTask, track } from "../actions.js";
import { openServed } from "../effects/opening.js";
import { hasDataset, hasFinish, objects, saveFailure, toolInHand } from "../selectors.js";
import { dispatch } from "../store.js";
import { html } from "../vendor/lit-html.js";
import { icon, iconButton, slider } from "./controls.js";

/** @type {[Tool, string, string][]} */
const TOOLS = [
  ["box", "Select", "Click an object, or drag a box round it (B)"],
  ["keep", "Keep", "Add the part that you click or stroke (K)"],
  ["drop", "Drop", "Remove the part that you click or stroke (D)"],
  ["add", "Brush", "Add exactly the pixels that you paint (P)"],
  ["erase", "Eraser", "Remove exactly the pixels that you paint (E)"],
  ["pan", "Pan", "Pan (H, or hold Space)"],
];

/** @param {State} state */
export const toolsView = (state) => html`
  ${TOOLS.map(
    ([tool, name, title]) =>
      html`<button data-tool=${tool} title=${title} aria-pressed=${tool === toolInHand(state)}
        @click=${() => dispatch("setTool", tool)}>${icon(tool)}<span>${name}</span></button>`,
  )}
  <button id="auto" title="Find the main object (A)" @click=${() => dispatch("addMainObject")}>${icon("auto")}<span>Auto</span></button>
  <button id="fit" title="Fit to the window (F); + and - zoom" @click=${() => dispatch("fit")}>${icon("fit")}<span>Fit</span></button>`;

const welcome = html`<section class="card">
  <h2>Click it or box it, and get the object.</h2>
  <p>Drop or paste a photo here.</p>
  <p><button class="primary" @click=${() => document.getElementById("file")?.click()}>Choose a photo</button>
    <button id="sample" @click=${() => openServed("/api/sample", "coffee.jpg")}>Try the sample</button></p>
</section>`;

/** @param {Doc} doc */
const unreadable = (doc) => html`<section class="card" id="unreadable">
  <h2>${doc.name} cannot be read.</h2>
  <p>${doc.stored?.error}</p>
  <p><button class="primary" @click=${() => dispatch("step", 1)}>Go on to the next</button></p>
</section>`;

/** @param {State} state */
export function noticesView(state) {
  const { doc, message, source } = state;
  const finished = hasFinish(state) ? state.finished : null;
  const busy = state.busy ?? (state.wanted && !doc?.stored ? "Opening…" : null);
  const task = source.task?.running && source.task;
  return html`
    ${doc || state.wanted || hasDataset(state) ? "" : welcome}
    ${doc && !doc.photo && !state.grid ? unreadable(doc) : ""}
    ${
      finished?.url
        ? html`<button id="finished" aria-label="Enlarge the finished picture" aria-pressed=${state.enlarged}
            @click=${() => dispatch("set", { enlarged: !state.enlarged })}><img src=${finished.url} alt=""></button>`
        : ""
    }
    <div id="toasts" role="status">
      ${state.offline ? html`<p id="offline" class="error">The service does not answer. Your edits are kept, and go on once it is back.</p>` : ""}
      ${finished?.error ? html`<p class="error">${finished.error}</p>` : ""}
      ${
        saveFailure(doc)
          ? html`<p class="error">Not saved: ${saveFailure(doc)}
        <button @click=${() => dispatch("saveAgain")}>Try again</button></p>`
          : ""
      }
      ${source.publishing_error ? html`<p class="error">Your edits are saved, but the output files lack them: ${source.publishing_error}</p>` : ""}
      ${
        doc?.offer
          ? html`<p id="offer" class="error">${doc.offer.text}
              <button @click=${() => dispatch("answerOffer", true)}>Apply</button>
              <button @click=${() => dispatch("answerOffer", false)}>Discard</button></p>`
          : ""
      }
      ${busy ? html`<p id="busy"><progress></progress>${busy}</p>` : ""}
      ${
        task
          ? html`<p id="task"><progress value=${task.done} max=${Math.max(1, task.total)}></progress>${task.name}
              <button @click=${stopTask}>Stop</button></p>`
          : ""
      }
      ${
        message
          ? html`<p id="message" class=${message.error ? "error" : "passing"}><span>${message.text}</span>${
              message.error || message.text.includes("\n")
                ? iconButton("close", "Close", () => dispatch("say", ""))
                : ""
            }</p>`
          : ""
      }
    </div>`;
}

/** @param {State} state */
export function timelineView(state) {
  const place = state.doc?.place;
  if (state.source.kind !== "clip" || !place) return "";
  const disabled = !objects(state).length || Boolean(state.source.task?.running);
  const frame = (state.wanted?.offset ?? place.offset) + (state.wanted?.by ?? 0);
  return html`
    <button ?disabled=${disabled} title="Follow this frame's objects backwards (Shift+T)" @click=${() => track(true)}>Track back</button>
    ${slider("Frame", [0, place.total - 1], frame, (offset) => dispatch("want", { offset }))}
    <button id="track" ?disabled=${disabled} title="Follow this frame's objects forwards (T)" @click=${() => track(false)}>Track on</button>`;
}
