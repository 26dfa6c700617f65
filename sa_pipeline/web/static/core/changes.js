// What the server says that a view lacked, when it refuses a change made on it.

import { correctionWords } from "./correction-words.js";
import { el } from "./dom.js";
import { clock } from "./format.js";
import { fieldName, t } from "./words.js";

/** A change to another segment than `segmentId` is told with its time. */
export function changeList(title, { entries, more, values }, segmentId) {
  const byPerson = (entry) => {
    const what = correctionWords(entry);
    return [
      entry.segment_id !== segmentId && `${clock(entry.start_time, true)} · `,
      entry.state === "undone" ? t("undo.done", { what }) : what,
    ];
  };
  const inWords = ({ field, was, now }) =>
    t("stale.value", {
      field: fieldName(field),
      was: was ?? t("unknown"),
      now: now ?? t("unknown"),
    });
  const lines = [...entries.map(byPerson), ...values.map(inWords)];
  if (more) lines.push(t("stale.more", { n: more }));
  return el(
    ".changes",
    el("strong", title),
    el(
      "ul",
      lines.map((line) => el("li", { dir: "auto" }, line)),
    ),
  );
}
