// Sends corrections in the order in which they were made, and remembers them for undo.

import { post } from "./api.js";
import { el, kbd } from "./dom.js";
import { notify, report } from "./notices.js";
import { t } from "./words.js";

/** Says "saved" after each change, and "undone" with the segment as its detail. */
export const edits = new EventTarget();

let made = [];
let chain = Promise.resolve();

/** A quick typist's next key waits for the last one's result. */
export function inTurn(action) {
  chain = chain.then(action).catch(report);
  return chain;
}

/** `verb` is "correct" or "confirm". `describe(fields)` words what the server took. */
export async function save(segmentId, verb, body, describe) {
  const { correction_id: id, fields } = await post(["segments", segmentId, verb], body);
  const message = describe(fields);
  made.push({ id, segmentId, message });
  notify(message, { action: el("button", { onclick: undoLast }, t("undo"), kbd("Z")) });
  edits.dispatchEvent(new Event("saved"));
}

export async function undo(correctionId) {
  await post(["corrections", correctionId, "undo"]);
  made = made.filter((edit) => edit.id !== correctionId);
  edits.dispatchEvent(new Event("saved"));
}

export function undoLast() {
  return inTurn(async () => {
    const edit = made.pop();
    if (!edit) return notify(t("undo.nothing"));
    await undo(edit.id);
    notify(t("undo.done", { what: edit.message }));
    edits.dispatchEvent(new CustomEvent("undone", { detail: edit.segmentId }));
  });
}
