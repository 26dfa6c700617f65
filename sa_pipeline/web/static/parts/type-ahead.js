// Takes the typing that is meant for a segment which is still on its way.
// It is a real box, since an input method composes in nothing else.

import { el } from "../core/dom.js";
import { isComposing } from "../core/typing.js";
import { t } from "../core/words.js";

/** Opens it, and returns `handOver(take)`. That calls `take(words)`, unless the user has left. */
export function typeAhead(signal) {
  const hint = t("edit.ahead");
  const box = el("textarea", { rows: 1, dir: "auto", spellcheck: false, "aria-label": hint });
  const element = el(".type-ahead", el("span.faint", hint), box);
  let [isMidWord, waitingTaker] = [false, null];

  function close() {
    box.onblur = null;
    element.remove();
  }

  function handOver(take) {
    waitingTaker = take;
    if (isMidWord || !element.isConnected) return;
    close();
    take(box.value);
  }

  // Nothing is saved before the words that it replaces have been in sight.
  box.onkeydown = (event) => {
    if (event.key === "Enter" && !isComposing(event)) event.preventDefault();
  };
  // It stays while only the window has lost the focus.
  box.onblur = () => document.activeElement !== box && close();
  box.addEventListener("compositionstart", () => (isMidWord = true));
  box.addEventListener("compositionend", () => {
    isMidWord = false;
    if (waitingTaker) setTimeout(handOver, 0, waitingTaker);
  });
  signal.addEventListener("abort", close);
  document.body.append(element);
  box.focus();
  return handOver;
}
