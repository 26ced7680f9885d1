// The upper canvas: boxes, clicks, the brush and previews, which follow the pointer without redrawing the photo.

import { hoveredPoint } from "../effects/cutting.js";
import { active, boxOf, toolInHand } from "../selectors.js";
import { state, watch } from "../store.js";
import { isExact } from "../work.js";
import { clear, contextOf, perFrame, rectangle, stroke, toDevice } from "./canvas.js";
import { covers, handleAt, handles } from "./hits.js";

const HINT_COLOURS = { keep: "#22c55e", drop: "#ef4444", add: "#38bdf8", erase: "#f472b6" };
const screen = contextOf(document.getElementById("stage"));

/** @type {(at: Point, radius: number, fill: string, rim?: string) => void} */
function disc([x, y], radius, fill, rim = "#fff") {
  screen.beginPath();
  screen.arc(x, y, radius * devicePixelRatio, 0, 2 * Math.PI);
  Object.assign(screen, { fillStyle: fill, strokeStyle: rim, lineWidth: 1.5 * devicePixelRatio });
  screen.fill();
  screen.stroke();
}

/** @type {(at: Point) => Point} */
const scaled = ([x, y]) => [x * devicePixelRatio, y * devicePixelRatio];

function drawPreview() {
  const { preview, gesture } = state;
  const point = hoveredPoint(state);
  if (!preview?.mask?.cut) return false;
  const wanted = Array.isArray(preview.of) ? point && covers(preview.mask, point) : gesture?.recipe;
  if (!wanted) return false;
  const area = rectangle(state, preview.mask.cut.box);
  screen.drawImage(preview.mask.cut.picture, ...area);
  Object.assign(screen, { globalCompositeOperation: "source-in", fillStyle: "#6366f180" });
  screen.fillRect(...area);
  screen.globalCompositeOperation = "source-over";
  return true;
}

function drawBox() {
  const object = active(state);
  const box = state.gesture?.recipe?.box ?? (object && boxOf(state, object));
  if (!box || (state.ground !== "photo" && state.tool !== "box")) return;
  Object.assign(screen, { strokeStyle: state.ground === "photo" ? "#fffc" : "#8888", lineWidth: devicePixelRatio });
  screen.strokeRect(...rectangle(state, box));
  if (state.tool === "box") for (const { at } of handles(state, box)) disc(scaled(at), 4.5, "#fff", "#4f46e5");
}

function drawHints() {
  const smart = state.ground === "photo" && (state.tool === "keep" || state.tool === "drop");
  const earlier = smart ? (active(state)?.recipe.hints ?? []).filter((hint) => !isExact(hint)) : [];
  for (const hint of [...earlier, ...(state.gesture?.stroke ? [state.gesture.stroke] : [])]) {
    const [x, y] = hint.points[0];
    if (hint.radius) stroke(screen, state, hint, `${HINT_COLOURS[hint.kind]}70`);
    else disc(toDevice(state, [x + 0.5, y + 0.5]), 5, HINT_COLOURS[hint.kind]);
  }
}

const redraw = perFrame(() => {
  const [{ cursor }, tool] = [state, toolInHand(state)];
  clear(screen, state);
  screen.canvas.dataset.preview = `${drawPreview()}`;
  drawBox();
  drawHints();
  if (cursor && tool === "box" && !state.gesture) disc(scaled(cursor), 2, "#4f46e5");
  if (cursor && tool !== "box" && tool !== "pan") disc(scaled(cursor), state.brush, `${HINT_COLOURS[tool]}40`);
  const onHandle = tool === "box" && cursor && handleAt(state, cursor, 10);
  screen.canvas.style.cursor = tool === "pan" ? "grab" : onHandle ? "move" : "crosshair";
  screen.canvas.dispatchEvent(new Event("drawn"));
});

export const keepOverlayDrawn = () => watch((state) => [state], redraw);
