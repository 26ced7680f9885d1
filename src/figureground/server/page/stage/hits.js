// What lies under the pointer.

import { active, boxOf, objects, toScreen } from "../selectors.js";

const probe = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })
);

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(mask: Mask | undefined, point: Point) => boolean} */
export function covers(mask, [x, y]) {
  if (!mask?.cut) return false;
  const { box, level, picture } = mask.cut;
  if (x < box[0] || y < box[1] || x >= box[2] || y >= box[3]) return false;
  probe.clearRect(0, 0, 1, 1);
  probe.drawImage(
    picture,
    Math.floor((x - box[0]) / 2 ** level),
    Math.floor((y - box[1]) / 2 ** level),
    1,
    1,
    0,
    0,
    1,
    1,
  );
  return probe.getImageData(0, 0, 1, 1).data[3] > 127;
}

/**
 * The smallest object at a point of the photo.
 * @type {(state: State, point: Point) => Item | undefined}
 */
export function objectAt(state, point) {
  const area = (/** @type {Item} */ { id }) => {
    const [x0, y0, x1, y1] = state.masks[id].cut?.box ?? [0, 0, 0, 0];
    return (x1 - x0) * (y1 - y0);
  };
  return objects(state)
    .filter(({ id }) => covers(state.masks[id], point))
    .sort((a, b) => area(a) - area(b))[0];
}

/**
 * The eight places on screen by which a box is adjusted, each with the indices of the sides that it moves.
 * @type {(state: State, box: Box) => {at: Point, sides: number[]}[]}
 */
export function handles(state, [x0, y0, x1, y1]) {
  const [xs, ys] = [
    [[x0, 0], [(x0 + x1) / 2], [x1, 2]],
    [[y0, 1], [(y0 + y1) / 2], [y1, 3]],
  ];
  return xs
    .flatMap(([x, ...across]) =>
      ys.map(([y, ...down]) => ({ at: toScreen(state, [x, y]), sides: [...across, ...down] })),
    )
    .filter((handle) => handle.sides.length);
}

/**
 * The active box's handle within `reach` of a place on screen.
 * @type {(state: State, at: Point, reach: number) => {box: Box, sides: number[]} | undefined}
 */
export function handleAt(state, at, reach) {
  const object = active(state);
  const box = object && boxOf(state, object);
  if (!box) return;
  const [nearest] = handles(state, box).sort((a, b) => distance(a.at, at) - distance(b.at, at));
  return distance(nearest.at, at) < reach ? { box, sides: nearest.sides } : undefined;
}
