// Follows the server's state, which also keeps several tabs in step.

import { ApiError, call } from "./api.js";
import { set, store } from "./store.js";

/** @import { State } from "./types.js" */

const RETRY_MS = 1000;
// The server holds a poll for 20 seconds at most.
const POLL_LIMIT_MS = 30_000;

/** Takes a state, unless a newer one overtook it on the way. @param {State} state */
export function accept(state) {
  if (state.tick >= store.state.tick) set(store, { state });
}

export async function follow() {
  for (;;) {
    // A browser opens few connections to one server, so hidden tabs hold none.
    while (document.hidden && store.state) await nextEvent("visibilitychange");
    const open = store.connection === "open";
    try {
      const path = open ? `state?after=${store.state.tick}` : "state";
      const state = await call(path, undefined, AbortSignal.timeout(POLL_LIMIT_MS));
      // Another run may have taken the port, and its texts have other numbers.
      if (store.state && (state.run !== store.state.run || state.data !== store.state.data)) {
        return location.reload();
      }
      if (open) accept(state);
      else set(store, { state, connection: "open", connections: store.connections + 1 });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      set(store, { connection: [401, 403].includes(error.status) ? "locked" : "gone" });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** @param {string} name */
function nextEvent(name) {
  return new Promise((resolve) => document.addEventListener(name, resolve, { once: true }));
}
