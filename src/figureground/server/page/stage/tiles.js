// Tiles of the photo and of masks, loaded as they come into view.

import { ask, pause } from "../service.js";

const TILE = 512; // As in tiles.py.
const MAX_KEPT = 300;
const MAX_LOADING = 3; // Of the browser's six connections; the rest stay free for cuts.
const RETRY_MS = 1000;

/** @typedef {{key: string, box: Box, picture?: ImageBitmap, load: () => Promise<Blob>}} Tile */

/** @type {Map<string, ImageBitmap>} The least recently drawn first. */
const kept = new Map();
/** @type {Set<string>} */
const loading = new Set();

/**
 * The tiles of a level that touch a box of the photo.
 * @param {Doc} doc
 * @param {number} level
 * @param {Box} box
 * @param {Mask} [mask] whose tiles are wanted, in place of the photo's
 * @returns {Tile[]}
 */
export function tilesIn(doc, level, box, mask) {
  const side = TILE * 2 ** level;
  const [x0, y0] = [Math.max(0, box[0]), Math.max(0, box[1])];
  const [x1, y1] = [Math.min(doc.photo?.width ?? 0, box[2]), Math.min(doc.photo?.height ?? 0, box[3])];
  const tiles = [];
  for (let row = Math.floor(y0 / side); row * side < y1 && x0 < x1 && y0 < y1; row++) {
    for (let column = Math.floor(x0 / side); column * side < x1; column++) {
      const place = `tiles/${level}/${column}/${row}`;
      const key = `${mask?.cut ? serial(mask.cut) : doc.photo?.id}/${place}`;
      const picture = kept.get(key);
      if (picture && kept.delete(key)) kept.set(key, picture);
      const [width, height] = picture ? [picture.width * 2 ** level, picture.height * 2 ** level] : [side, side];
      tiles.push({
        key,
        picture,
        box: /** @type {Box} */ ([column * side, row * side, column * side + width, row * side + height]),
        load: () => (mask ? ask(doc, `cut/${place}?soft=${mask.soft}`, mask.recipe) : ask(doc, place)),
      });
    }
  }
  return tiles;
}

/** @type {WeakMap<object, number>} */
const serials = new WeakMap();
let lastSerial = 0;

/** @param {object} cut */
function serial(cut) {
  if (!serials.has(cut)) serials.set(cut, ++lastSerial);
  return serials.get(cut);
}

/**
 * Start on the first of the tiles that a frame lacked. Each arrival draws a frame, which asks for those still in view.
 * @param {Tile[]} missing
 * @param {number} inView how many tiles the frame used
 * @param {() => void} redraw
 */
export function loadTiles(missing, inView, redraw) {
  for (const [key, picture] of kept) {
    if (kept.size <= Math.max(MAX_KEPT, inView)) break;
    kept.delete(key);
    picture.close();
  }
  for (const { key, load } of missing) {
    if (loading.size >= MAX_LOADING) return;
    if (loading.has(key)) continue;
    loading.add(key);
    load()
      .then(async (file) => kept.set(key, await createImageBitmap(file)))
      .catch(() => pause(RETRY_MS))
      .finally(() => {
        loading.delete(key);
        redraw();
      });
  }
}
