// Turns key presses into the names that views bind, and keeps typing apart from shortcuts.

const IME_KEY_CODE = 229;
const REPEATABLE = new Set(["j", "k", "+", "=", "-"]);

/** Safari sends the Enter that picks a candidate after the composition has ended. */
export const isComposing = (event) => event.isComposing || event.keyCode === IME_KEY_CODE;

export const isTyping = (element) =>
  element?.matches("textarea, select, input:not([type=checkbox])") ?? false;

function keyName(event) {
  if (event.key === " ") return "Space";
  const digit = event.code.match(/^Digit(\d)$/)?.[1];
  if (digit && !event.shiftKey) return digit;
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

/** `bindings()` gives the current handlers by key name. */
export function listenForKeys(bindings) {
  addEventListener("keydown", (event) => {
    if (isComposing(event) || event.defaultPrevented || !event.key) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    const name = keyName(event);
    if (isTyping(event.target)) {
      if (name === "Escape" || (name === "Enter" && event.target.type === "search")) {
        event.preventDefault();
        event.target.blur();
      }
      return;
    }
    const pressesIt = ["Space", "Enter"].includes(name);
    if (pressesIt && event.target.matches("button, a, summary, input")) return;
    const handler = bindings()[name];
    if (!handler) return;
    event.preventDefault();
    // A key that is held down must not confirm segments that nobody heard.
    if (!event.repeat || REPEATABLE.has(name) || name.startsWith("Arrow")) handler();
  });
  // After a click with the mouse, Space should play, not press that button again.
  addEventListener("click", (event) => {
    if (event.detail && !isTyping(document.activeElement)) document.activeElement?.blur();
  });
}
