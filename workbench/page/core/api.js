// Calls to the server, with the secret from the page's address.

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 when no reply came */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Sends a GET, or a POST when there is a body.
 * @param {string} path
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function call(path, body, signal) {
  const secret = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
  const headers = {
    Authorization: `Bearer ${encodeURIComponent(secret)}`,
    "Content-Type": "application/json",
  };
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal };
  const reply = await fetch(`/api/${path}`, { ...request, cache: "no-store" }).catch(() => null);
  const content = await reply?.json().catch(() => null);
  if (reply?.ok && content) return content;
  if (!reply || reply.ok) throw new ApiError("The workbench did not answer.", 0);
  throw new ApiError(content?.error ?? `The workbench answered ${reply.status}.`, reply.status);
}

/**
 * Adds a query to a path, leaving out the empty values.
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} query
 */
export function withQuery(path, query) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {unknown} error */
export function messageOf(error) {
  if (error instanceof ApiError) return error.message;
  throw error;
}
