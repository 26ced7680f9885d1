// Talking to the service. A photo that has left its cache is sent again, unnoticed.

import { complain, dispatch, state, subscribe } from "./store.js";

const RETRY_MS = 700;
const TRY_AGAIN = [408, 429, 502, 503, 504];

/** The service did not answer, or is too busy to. */
export class Unavailable extends Error {}

export class Refusal extends Error {
  /**
   * @param {string} text
   * @param {number} status
   */
  constructor(text, status) {
    super(text);
    this.status = status;
  }
}

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * The answer, read to its end: JSON as a value, and anything else as a Blob.
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function request(path, body) {
  const json = { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const options = body && { method: "POST", ...(body instanceof FormData ? { body } : json) };
  const response = await fetch(path, options).catch(() => null);
  const content = await response?.blob().catch(() => null);
  const offline = !response || !content || response.status > 501;
  if (offline !== state.offline) dispatch("setOffline", offline);
  if (!offline && response.headers.get("Retry-After") === "0") return request(path, body); // Long work goes on.
  if (offline || TRY_AGAIN.includes(response.status)) throw new Unavailable("The service does not answer.");
  const value =
    response.headers.get("X-File") || !content.type.includes("json") ? content : JSON.parse(await content.text());
  if (response.ok) return value;
  throw new Refusal(value.detail ?? response.statusText, response.status);
}

/**
 * @param {Blob} file
 * @returns {Promise<PhotoInfo>}
 */
export function upload(file) {
  const form = new FormData();
  form.append("image", file);
  return request("/api/photos", form);
}

/**
 * Ask about the open photo.
 * @param {Doc} doc
 * @param {string} route
 * @param {object} [body]
 */
export async function ask(doc, route, body) {
  const path = `/api/photos/${doc.photo?.id}/${route}`;
  try {
    return await request(path, body);
  } catch (error) {
    if (!(error instanceof Refusal) || error.status !== 404) throw error;
    if (state.finish.picture) await upload(state.finish.picture.file);
    const photo = doc.file ? await upload(doc.file) : (await storedPhoto(doc)).photo;
    if (photo?.id !== doc.photo?.id) throw new Refusal("The photo has been replaced.", 409);
    return request(path, body);
  }
}

/** @type {(doc: Doc) => Promise<StoredPhoto>} */
export const storedPhoto = (doc) => request(datasetPath(`photos/${doc.stored?.key}`));

/**
 * The service may have been started again on another dataset; naming this one makes it refuse.
 * @param {string} route
 * @param {Record<string, string | number | undefined>} [values]
 */
export function datasetPath(route, values = {}) {
  const given = Object.entries(values).filter(([, value]) => value !== "" && value !== undefined);
  return `/api/datasets/${state.source.id}/${route}?${new URLSearchParams(given.map(([key, value]) => [key, `${value}`]))}`;
}

/**
 * The promise's value, or the error that it met. An unavailable service is left to the lane, which tries again.
 * @template T
 * @param {Promise<T>} promise
 * @returns {Promise<T | Error>}
 */
export const orError = (promise) =>
  promise.catch((error) => {
    if (error instanceof Unavailable) throw error;
    return error;
  });

/**
 * Run the jobs that the state calls for, one at a time. A job changes the state so that it is not called for again.
 * @param {(state: State) => (() => Promise<unknown>) | null | undefined | false} next
 */
export function lane(next) {
  let running = false;
  subscribe(async () => {
    if (running) return;
    running = true;
    for (let job = next(state); job; job = next(state)) {
      try {
        await job();
      } catch (error) {
        if (!(error instanceof Unavailable)) complain(error);
        await pause(RETRY_MS);
      }
    }
    running = false;
  });
}
