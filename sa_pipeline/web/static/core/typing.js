// Tells the keys that belong to typing, even outside a box, so that none is run as a shortcut.

const IME_KEY_CODE = 229;
/** Input methods switch with some of these, so they do not show that the typing is over. */
const MODIFIERS = new Set(["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"]);

/** Safari sends the Enter that picks a candidate after the composition has ended. */
export const isComposing = (event) => event.isComposing || event.keyCode === IME_KEY_CODE;

const isBox = (element) => element?.matches("textarea, input:not([type=checkbox])") ?? false;

export const isTyping = (element) => isBox(element) || (element?.matches("select") ?? false);

/** "begun" until the user ends it, and "entered" from the Enter that does so to any other key. */
let typing = null;

/**
 * Call it with every key. Returns "lost" if the box that was being typed in has gone, "enter" for
 * one more Enter after the one that ended the typing, and else null.
 */
export function strayKind(event) {
  const { key, target } = event;
  if (MODIFIERS.has(key)) return null;
  if (isComposing(event)) {
    if (isBox(target)) typing = "begun";
  } else if (key === "Escape" || key === "Tab") typing = null;
  else if (isBox(target)) typing = key === "Enter" ? "entered" : "begun";
  else if (typing === "begun") return "lost";
  else if (typing === "entered" && key === "Enter") return "enter";
  else typing = null;
  return null;
}

addEventListener("focusin", (event) => isBox(event.target) && (typing = "begun"));
addEventListener("pointerdown", () => (typing = null));
addEventListener("hashchange", () => (typing = null));
