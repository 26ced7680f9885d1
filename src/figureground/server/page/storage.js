// The browser's own storage: the work on loose photos, and edits to a dataset until the service has them.

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("figureground", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("saved");
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/**
 * Read a value and, in the same transaction, let `change` write. Gives the value as it was, once all is on disk.
 * @param {string} key
 * @param {(store: IDBObjectStore, value: any) => unknown} [change]
 * @returns {Promise<any>}
 */
async function transact(key, change) {
  const transaction = (await database).transaction("saved", change ? "readwrite" : "readonly");
  const store = transaction.objectStore("saved");
  const reading = store.get(key);
  reading.onsuccess = () => change?.(store, reading.result);
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(reading.result);
    transaction.onabort = () => reject(new Error("The browser cannot store your work, so export it before you leave."));
  });
}

/** @param {string} key */
export const read = (key) => transact(key);

/** @type {(key: string, value: unknown) => Promise<unknown>} */
export const write = (key, value) => transact(key, (store) => (value ? store.put(value, key) : store.delete(key)));

/**
 * Store the next revision of a record, unless another tab has. In that case, give that tab's.
 * @param {string} key
 * @param {WorkRecord} record
 * @returns {Promise<WorkRecord | null>}
 */
export async function writeRevision(key, record) {
  const overtaken = (/** @type {WorkRecord | undefined} */ stored) => stored && stored.revision !== record.revision - 1;
  const stored = await transact(key, (store, value) => overtaken(value) || store.put(record, key));
  return overtaken(stored) ? stored : null;
}

/**
 * Every key that starts with `prefix`, with its value.
 * @param {string} prefix
 * @returns {Promise<[string, any][]>}
 */
export async function readAll(prefix) {
  const listing = (await database)
    .transaction("saved")
    .objectStore("saved")
    .getAllKeys(IDBKeyRange.bound(prefix, `${prefix}\uffff`));
  await new Promise((resolve) => listing.addEventListener("success", resolve));
  return Promise.all(listing.result.map(async (key) => [`${key}`, await read(`${key}`)]));
}
