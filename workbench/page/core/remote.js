import { call, messageOf } from "./api.js";
import { redraw, store, version } from "./store.js";

/**
 * A reply that a view reads while it draws, and that is fetched again when it is out of date.
 * One request runs at a time, so a burst of keys or edits costs two.
 * @template T
 */
export class Remote {
  /** @type {{question: string, version: string, revision: number, value?: T, error?: string}} */
  #last = { question: "", version: "", revision: -1 };
  #wanted = { path: "", body: /** @type {object | undefined} */ (undefined), question: "" };
  #busy = false;
  #timer = 0;
  #pause;

  /** @param {number} pause Milliseconds for which a new question must stand before it is sent. */
  constructor(pause = 0) {
    this.#pause = pause;
  }

  /**
   * `value` answers this very question, though perhaps for an older state. `latest` is the last
   * reply to any question, and `revision` is the one at which that was asked.
   * @param {string} path
   * @param {object} [body]
   */
  read(path, body) {
    const question = JSON.stringify([path, body]);
    if (question !== this.#wanted.question) {
      this.#wanted = { path, body, question };
      clearTimeout(this.#timer);
      this.#timer = this.#pause && setTimeout(() => this.#endPause(), this.#pause);
    }
    const last = this.#last;
    const answered = last.question === question;
    const loading = !answered || last.version !== version();
    if (loading && !this.#busy && !this.#timer && store.connection === "open") this.#fetch();
    return {
      value: answered ? last.value : undefined,
      error: answered ? last.error : undefined,
      latest: last.value,
      revision: last.revision,
      loading,
    };
  }

  /** Has the next `read` ask again. */
  expire() {
    this.#last.version = "";
    redraw();
  }

  #endPause() {
    this.#timer = 0;
    redraw();
  }

  async #fetch() {
    const { path, body, question } = this.#wanted;
    const asked = { question, version: version(), revision: store.state.revision };
    this.#busy = true;
    try {
      this.#last = { ...asked, value: await call(path, body) };
    } catch (error) {
      this.#last = { ...asked, error: messageOf(error) };
    }
    this.#busy = false;
    redraw();
  }
}
