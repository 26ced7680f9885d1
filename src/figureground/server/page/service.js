// Talking to the service. A photo that has left its cache is sent again, unnoticed.

async function request(path, body) {
  const json = body && !(body instanceof FormData);
  const options = body && {
    method: "POST",
    body: json ? JSON.stringify(body) : body,
    headers: json ? { "Content-Type": "application/json" } : {},
  };
  for (let tries = 1; ; tries++) {
    const response = await fetch(path, options).catch(() => {
      throw new Error("The service does not answer. Start it again with: figureground serve");
    });
    if (response.ok) return response;
    if (response.status !== 429 || tries === 5) {
      const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
      throw Object.assign(new Error(detail[0].toUpperCase() + detail.slice(1)), { status: response.status });
    }
    await new Promise((resolve) => setTimeout(resolve, 300 * tries));
  }
}

/** Put a photo in the service's cache. A source is {name, file} or {name, key}. */
export async function send(source) {
  if (!source.file) return (await request("/api/folder/open", { key: source.key })).json();
  const form = new FormData();
  form.append("image", source.file);
  return (await request("/api/photos", form)).json();
}

export async function ask(photo, route, body) {
  const path = `/api/photos/${photo.id}/${route}`;
  try {
    return await request(path, body);
  } catch (error) {
    if (error.status !== 404) throw error;
    await send(photo.source);
    return request(path, body);
  }
}

export const listFolder = async () => (await request("/api/folder")).json();
export const saveCorrection = (key, object) => request("/api/folder/save", { key, object });
