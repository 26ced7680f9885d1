// The lower canvas: the photo and its masks, from the level whose pixels are no larger than the screen's.

import { pendingPaint, stacked, visibleBox } from "../selectors.js";
import { state, watch } from "../store.js";
import { colourOf } from "../work.js";
import { clear, contextOf, line, perFrame, rectangle, stroke, toDevice } from "./canvas.js";
import { loadTiles, tilesIn } from "./tiles.js";

const SHARP_FROM = 2; // Device pixels for one of the photo's, from which they are drawn as squares.
const screen = contextOf(document.getElementById("scene"));
const [photoLayer, figures, outlines, single, ring] = Array.from({ length: 5 }, () => contextOf());
/** @type {import("./tiles.js").Tile[]} */
let used = [];

const checks = (() => {
  const tile = contextOf(Object.assign(document.createElement("canvas"), { width: 20, height: 20 }));
  tile.fillStyle = "#fff";
  tile.fillRect(0, 0, 20, 20);
  tile.fillStyle = "#d9dbe1";
  tile.fillRect(0, 0, 10, 10);
  tile.fillRect(10, 10, 10, 10);
  return screen.createPattern(tile.canvas, "repeat") ?? "#fff";
})();

/** @type {(context: CanvasRenderingContext2D, picture: CanvasImageSource, box: Box, level: number) => void} */
function place(context, picture, box, level) {
  const area = rectangle(state, box);
  context.imageSmoothingEnabled = level > 0 || state.view.zoom * devicePixelRatio < SHARP_FROM;
  context.clearRect(...area);
  context.drawImage(picture, ...area);
}

/** @type {(context: CanvasRenderingContext2D, tiles: import("./tiles.js").Tile[], level: number) => void} */
function placeTiles(context, tiles, level) {
  used.push(...tiles);
  for (const { picture, box } of tiles) if (picture) place(context, picture, box, level);
}

/** @type {(doc: Doc, level: number, last: number) => void} */
function drawPhoto(doc, level, last) {
  const tiles = tilesIn(doc, level, visibleBox(state));
  // Coarser tiles stand in while these load. Only the last level, a single tile, is fetched for that.
  for (let coarser = last; coarser > level && tiles.some((tile) => !tile.picture); coarser--) {
    const standIns = tilesIn(doc, coarser, visibleBox(state)).filter((tile) => tile.picture || coarser === last);
    placeTiles(photoLayer, standIns, coarser);
  }
  placeTiles(photoLayer, tiles, level);
}

/**
 * Draw an object's alpha on `single`, and give the part of the screen that it covers, with `rim` round it.
 * @type {(doc: Doc, object: Item, level: number, rim: number) => Box | null}
 */
function drawMask(doc, object, level, rim) {
  const mask = state.masks[object.id];
  const [paint, visible] = [pendingPaint(state, object) ?? [], visibleBox(state)];
  const whole = paint.length || !mask.cut ? visible : mask.cut.box;
  const box = /** @type {Box} */ (whole.map((value, side) => (side < 2 ? Math.max : Math.min)(value, visible[side])));
  if (!mask.cut || box[0] >= box[2] || box[1] >= box[3]) return null;
  const [x, y, width, height] = rectangle(state, box);
  /** @type {Box} */
  const area = [x - rim, y - rim, width + 2 * rim, height + 2 * rim];
  single.globalCompositeOperation = "source-over";
  single.clearRect(...area);
  place(single, mask.cut.picture, mask.cut.box, mask.cut.level);
  if (mask.fine && level < mask.cut.level) placeTiles(single, tilesIn(doc, level, box, mask), level);
  for (const hint of paint) {
    single.globalCompositeOperation = hint.kind === "add" ? "source-over" : "destination-out";
    stroke(single, state, hint, "#000");
  }
  return area;
}

/** @type {(to: CanvasRenderingContext2D, from: CanvasRenderingContext2D, area: Box, by?: number[]) => void} */
function copy(to, from, [x, y, width, height], [dx, dy] = [0, 0]) {
  to.drawImage(from.canvas, x, y, width, height, x + dx, y + dy, width, height);
}

/**
 * Outline the mask on `single`, just outside it.
 * @type {(area: Box, colour: string, width: number) => void}
 */
function drawOutline(area, colour, width) {
  ring.save();
  ring.beginPath();
  ring.rect(...area);
  ring.clip();
  ring.clearRect(...area);
  for (const by of [
    [width, 0],
    [-width, 0],
    [0, width],
    [0, -width],
  ])
    copy(ring, single, area, by);
  ring.globalCompositeOperation = "destination-out";
  copy(ring, single, area);
  Object.assign(ring, { globalCompositeOperation: "source-in", fillStyle: colour });
  ring.fillRect(...area);
  ring.restore();
}

/** @type {(doc: Doc, photo: PhotoInfo) => void} */
function drawScene(doc, photo) {
  const wanted = Math.floor(-Math.log2(state.view.zoom * devicePixelRatio));
  const level = Math.min(Math.max(0, wanted), photo.levels - 1);
  const whole = rectangle(state, [0, 0, photo.width, photo.height]);
  const shown = stacked(state).filter((object) => state.masks[object.id]?.cut);
  const ground = shown.length ? state.ground : "photo";
  drawPhoto(doc, level, photo.levels - 1);
  screen.rect(...whole);
  screen.clip();
  screen.fillStyle = { black: "#000", mask: "#000", white: "#fff" }[ground] ?? checks;
  screen.fillRect(...whole);
  if (ground === "photo") screen.drawImage(photoLayer.canvas, 0, 0);
  if (!shown.length) return;
  if (ground === "photo") {
    screen.fillStyle = "#0b0c1070";
    screen.fillRect(...whole);
  }
  for (const object of shown) {
    const width = Math.round((object.id === doc.active ? 2 : 1) * devicePixelRatio);
    const area = drawMask(doc, object, level, width);
    if (!area) continue;
    copy(figures, single, area);
    if (ground !== "photo") continue;
    drawOutline(area, colourOf(object), width);
    copy(outlines, ring, area);
  }
  Object.assign(figures, { globalCompositeOperation: "source-in", fillStyle: "#fff" });
  if (ground === "mask") figures.fillRect(...whole);
  else figures.drawImage(photoLayer.canvas, 0, 0);
  screen.drawImage(figures.canvas, 0, 0);
  if (ground === "photo") screen.drawImage(outlines.canvas, 0, 0);
}

function drawBorders() {
  for (const [x, y, dx, dy] of (state.borders && state.doc?.work.objects.length && state.stacking?.ticks) || []) {
    const [left, top] = toDevice(state, [x, y]);
    /** @type {Point[]} */
    const tick = [
      [left, top],
      [left + 9 * dx * devicePixelRatio, top + 9 * dy * devicePixelRatio],
    ];
    line(screen, tick, "#0008", 3.5 * devicePixelRatio);
    line(screen, tick, "#fff", 1.5 * devicePixelRatio);
  }
}

const redraw = perFrame(() => {
  used = [];
  for (const context of [screen, photoLayer, figures, outlines, single, ring]) clear(context, state);
  if (state.doc?.photo) drawScene(state.doc, state.doc.photo);
  drawBorders();
  const missing = used.filter((tile) => !tile.picture);
  loadTiles(missing, used.length, redraw);
  screen.canvas.ariaBusy = `${missing.length > 0}`;
  screen.canvas.dispatchEvent(new Event("drawn"));
});

export function keepSceneDrawn() {
  watch(
    ({ doc, masks, view, size, ground, borders, stacking }) => [
      doc?.photo,
      doc?.work,
      doc?.active,
      masks,
      view,
      size,
      ground,
      borders,
      stacking,
    ],
    () => {
      screen.canvas.ariaBusy = "true";
      redraw();
    },
  );
}
