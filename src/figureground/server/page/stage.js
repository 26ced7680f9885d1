// Drawing the photo, its masks and the tools, under zoom and pan.

import { active, colourOf, onChange, placed, state } from "./state.js";

export const canvas = document.getElementById("stage");
export const HINT_COLOURS = { keep: "#22c55e", drop: "#ef4444" };
export const view = { x: 0, y: 0, zoom: 1, fitted: true }; // CSS pixels = photo pixels * zoom + (x, y)
const screen = canvas.getContext("2d");
const scratch = document.createElement("canvas").getContext("2d");
let requested = false;

const checks = (() => {
  const tile = new OffscreenCanvas(20, 20).getContext("2d");
  tile.fillStyle = "#fff";
  tile.fillRect(0, 0, 20, 20);
  tile.fillStyle = "#d9dbe1";
  tile.fillRect(0, 0, 10, 10);
  tile.fillRect(10, 10, 10, 10);
  return screen.createPattern(tile.canvas, "repeat");
})();

export const toPhoto = (x, y) => [(x - view.x) / view.zoom, (y - view.y) / view.zoom];
export const toScreen = (x, y) => [x * view.zoom + view.x, y * view.zoom + view.y];
const rectangle = ([x0, y0, x1, y1]) => [...toScreen(x0, y0), (x1 - x0) * view.zoom, (y1 - y0) * view.zoom];

/** Show a box of the photo, clear of the toolbar; by default all of it. */
export function fit(box) {
  const [x0, y0, x1, y1] = box ?? [0, 0, state.photo.width, state.photo.height];
  const [left, bottom] = innerWidth > 720 ? [84, 20] : [10, 78];
  const [width, height] = [canvas.clientWidth - left - 14, canvas.clientHeight - bottom - 20];
  const zoom = Math.min(width / (x1 - x0), height / (y1 - y0));
  const [x, y] = [left + (width - (x0 + x1) * zoom) / 2, 20 + (height - (y0 + y1) * zoom) / 2];
  Object.assign(view, { x, y, zoom, fitted: !box });
  redraw();
}

export function zoomAndPan(factor, [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2], [dx, dy] = [0, 0]) {
  const zoom = Math.min(64, Math.max(100 / Math.max(state.photo.width, state.photo.height), view.zoom * factor));
  const step = zoom / view.zoom;
  Object.assign(view, { x: x - (x - view.x) * step + dx, y: y - (y - view.y) * step + dy, zoom, fitted: false });
  redraw();
}

/** The eight places by which a box is adjusted, each with the indices of the sides that it moves. */
export function handles([x0, y0, x1, y1]) {
  const [xs, ys] = [[[x0, 0], [(x0 + x1) / 2], [x1, 2]], [[y0, 1], [(y0 + y1) / 2], [y1, 3]]];
  return xs
    .flatMap(([x, ...across]) => ys.map(([y, ...down]) => ({ at: toScreen(x, y), sides: [...across, ...down] })))
    .filter((handle) => handle.sides.length);
}

function clear(context) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (context.canvas.width !== width || context.canvas.height !== height) Object.assign(context.canvas, { width, height });
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineCap = context.lineJoin = "round";
}

/** Paint through a mask, or with `spread` through the mask widened by that many pixels. */
function stencil(mask, spread, paint) {
  const [x, y, width, height] = rectangle(mask.box);
  const area = [x - 3, y - 3, width + 6, height + 6];
  scratch.save();
  scratch.beginPath();
  scratch.rect(...area);
  scratch.clip();
  scratch.clearRect(...area);
  const offsets = spread ? [[spread, 0], [-spread, 0], [0, spread], [0, -spread]] : [[0, 0]];
  for (const [dx, dy] of offsets) scratch.drawImage(mask.picture, x + dx, y + dy, width, height);
  scratch.globalCompositeOperation = "source-in";
  paint(area);
  scratch.restore();
  screen.drawImage(scratch.canvas, ...area.map((value) => value * devicePixelRatio), ...area);
}

function disc([x, y], radius, fill, stroke = "#fff") {
  screen.beginPath();
  screen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(screen, { fillStyle: fill, strokeStyle: stroke, lineWidth: 1.5 });
  screen.fill();
  screen.stroke();
}

function line(points, colour, width) {
  screen.beginPath();
  for (const point of points) screen.lineTo(...point);
  Object.assign(screen, { strokeStyle: colour, lineWidth: width });
  screen.stroke();
}

function drawObjects() {
  const { photo, ground } = state;
  const whole = rectangle([0, 0, photo.width, photo.height]);
  const shown = placed().filter((object) => state.masks.get(object.id)?.picture);
  screen.fillStyle = shown.length && ["black", "white"].includes(ground) ? ground : checks;
  screen.fillRect(...whole);
  if (ground === "photo" || !shown.length) screen.drawImage(photo.picture, ...whole);
  if (ground === "photo" && shown.length) {
    screen.fillStyle = "#0b0c10a8";
    screen.fillRect(...whole);
  }
  for (const object of shown) {
    const mask = state.masks.get(object.id);
    scratch.fillStyle = colourOf(object);
    if (ground === "photo") stencil(mask, 2, (area) => scratch.fillRect(...area));
    stencil(mask, 0, () => scratch.drawImage(photo.picture, ...whole));
  }
  for (const [x, y, dx, dy] of state.borders && shown.length ? state.ticks : []) {
    const [left, top] = toScreen(x, y);
    for (const [colour, width] of [["#0008", 3.5], ["#fff", 1.5]]) line([[left, top], [left + 9 * dx, top + 9 * dy]], colour, width);
  }
}

function drawTools() {
  const { box, hints } = active().recipe;
  if (box) {
    Object.assign(screen, { strokeStyle: state.ground === "photo" ? "#fffc" : "#8886", lineWidth: 1 });
    screen.strokeRect(...rectangle(box));
    if (state.tool === "box") for (const { at } of handles(box)) disc(at, 4.5, "#fff", "#4f46e5");
  }
  for (const hint of [...(state.ground === "photo" ? hints : []), ...(state.stroke ? [state.stroke] : [])]) {
    const points = hint.points.map((point) => toScreen(...point));
    if (points.length === 1) disc(points[0], 5, HINT_COLOURS[hint.kind]);
    else line(points, `${HINT_COLOURS[hint.kind]}80`, 2 * hint.radius * view.zoom);
  }
  if (state.cursor && state.tool in HINT_COLOURS) disc(state.cursor, state.brush, `${HINT_COLOURS[state.tool]}60`);
}

export function redraw() {
  if (requested || !state.photo) return;
  requested = true;
  requestAnimationFrame(() => {
    requested = false;
    clear(screen);
    clear(scratch);
    drawObjects();
    drawTools();
    canvas.dispatchEvent(new Event("drawn"));
  });
}

onChange(redraw);
new ResizeObserver(() => (state.photo && view.fitted ? fit() : redraw())).observe(canvas);
