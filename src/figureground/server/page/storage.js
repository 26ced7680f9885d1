// What survives a reload: the open photo, and the objects of every photo that was worked on.

const VERSION = 1;
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("figureground", VERSION);
  opening.onupgradeneeded = () => opening.result.createObjectStore("saved");
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

export async function recall(key) {
  const reading = (await database).transaction("saved").objectStore("saved").get(key);
  return new Promise((resolve, reject) => {
    reading.onsuccess = () => resolve(reading.result);
    reading.onerror = () => reject(reading.error);
  });
}

export async function remember(key, value) {
  const writing = (await database).transaction("saved", "readwrite");
  writing.objectStore("saved").put(value, key);
  writing.commit();
  return new Promise((resolve, reject) => {
    writing.oncomplete = resolve;
    writing.onabort = () => reject(new Error("The browser cannot store your work, so export it before you reload."));
  });
}
