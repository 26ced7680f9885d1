// Controls that several views use.

import { html } from "../vendor/lit-html.js";

const ICONS = {
  open: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9h.01",
  box: "M4 9V5h4M16 5h4v4M20 15v4h-4M8 19H4v-4M11 5h2M11 19h2",
  keep: "M4 12a8 8 0 1016 0 8 8 0 10-16 0M12 8v8M8 12h8",
  drop: "M4 12a8 8 0 1016 0 8 8 0 10-16 0M8 12h8",
  add: "M20 4l-9 10-2-2zM8 14c-3 0-2 4-4 6 4 0 7-1 6-4z",
  erase: "M9 19l-5-5 9-9 7 7-7 7zM8 10l7 7M9 19h11",
  pan: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  auto: "M11 4l2 6 6 2-6 2-2 6-2-6-6-2 6-2zM19 3v4M17 5h4",
  fit: "M14 4h6v6M10 20H4v-6M20 4l-6 6M4 20l6-6",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 010 10h-3",
  redo: "M16 5l4 4-4 4M20 9H10a5 5 0 000 10h3",
  left: "M14 6l-6 6 6 6",
  right: "M10 6l6 6-6 6",
  up: "M7 14l5-5 5 5",
  down: "M7 10l5 5 5-5",
  close: "M7 7l10 10M17 7L7 17",
  check: "M5 12l5 5 9-10",
  grid: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h6v6h-6z",
  panel: "M4 5h16v14H4zM14 5v14",
};

/** @param {keyof typeof ICONS} name */
export const icon = (name) => html`<svg viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]}/></svg>`;

/** @type {(name: keyof typeof ICONS, title: string, act: () => unknown, disabled?: boolean) => unknown} */
export const iconButton = (name, title, act, disabled = false) =>
  html`<button class="quiet ${name}" title=${title} aria-label=${title.replace(/ \(.*/, "")} ?disabled=${disabled}
    @click=${act}>${icon(name)}</button>`;

/**
 * Buttons of which one is pressed.
 * @type {(name: string, options: Record<string, string>, chosen: string, choose: (value: string) => unknown, disabled?: boolean) => unknown}
 */
export const choice = (name, options, chosen, choose, disabled = false) =>
  html`<div class="switch" role="group" aria-label=${name}>${Object.entries(options).map(
    ([value, text]) =>
      html`<button value=${value} aria-pressed=${value === chosen} ?disabled=${disabled}
        @click=${() => value === chosen || choose(value)}>${text}</button>`,
  )}</div>`;

/** @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.target);

/** @type {(text: string, checked: boolean | undefined, change: (checked: boolean) => unknown) => unknown} */
export const checkbox = (text, checked, change) =>
  html`<label class="row"><input type="checkbox" .checked=${Boolean(checked)}
    @change=${(/** @type {Event} */ event) => change(inputOf(event).checked)}>${text}</label>`;

/** @type {(text: string, range: Point, value: number, change: (value: number) => unknown) => unknown} */
export const slider = (text, [min, max], value, change) =>
  html`<label class="row"><span>${text}</span><input type="range" min=${min} max=${max} .value=${`${value}`}
    @input=${(/** @type {Event} */ event) => change(inputOf(event).valueAsNumber)}></label>`;

/** @type {(name: string, options: [string, string][], chosen: string, choose: (value: string) => unknown) => unknown} */
export const menu = (name, options, chosen, choose) =>
  html`<select aria-label=${name} @change=${(/** @type {Event} */ event) => choose(inputOf(event).value)}>${options.map(
    ([value, text]) => html`<option value=${value} .selected=${value === chosen}>${text}</option>`,
  )}</select>`;

/** @param {number | null | undefined} share */
export const percent = (share) => (typeof share === "number" ? `${Math.round(100 * share)}%` : "");
