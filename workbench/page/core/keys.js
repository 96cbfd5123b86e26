// The keyboard. One table gives both what the keys do and the list that shows them.

/**
 * @typedef {object} Binding
 * @property {string[]} keys As `keyName` gives them
 * @property {string} does
 * @property {(key: string) => void} run
 * @property {string} [shown] How to list the keys, where not one by one
 * @property {boolean} [repeats] Whether a key that is held down acts again
 * @typedef {Record<string, Binding[]>} Bindings
 */

/** @param {KeyboardEvent} event */
function keyName(event) {
  // With an Arabic or Cyrillic layout, a key goes by its place.
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const key = place && /^[^ -~]$/u.test(event.key) ? place : event.key;
  const isLetter = /^[a-z]$/i.test(key);
  const control = event.ctrlKey || event.metaKey ? "Ctrl+" : "";
  const shift = event.shiftKey && (isLetter || key.length > 1) ? "Shift+" : "";
  return control + shift + (isLetter ? key.toUpperCase() : key);
}

/** @param {Bindings} bindings */
export function listen(bindings) {
  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.defaultPrevented || event.isComposing || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    if (target.matches("input, textarea, select")) {
      if (event.key === "Escape") document.querySelector("main")?.focus();
      return;
    }
    const key = keyName(event);
    if (key === "Enter" && target.matches("button, summary")) return;
    const binding = Object.values(bindings)
      .flat()
      .find(({ keys }) => keys.includes(key));
    if (!binding) return;
    event.preventDefault();
    if (binding.repeats || !event.repeat) binding.run(key);
  });
}
