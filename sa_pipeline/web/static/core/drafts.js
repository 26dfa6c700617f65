// Words that were typed and not saved. They outlast a reload, but neither the tab nor their
// segment, since a person may be erased from the home.

import { get } from "./api.js";
import { el } from "./dom.js";
import { link } from "./format.js";
import { notify } from "./notices.js";
import { t } from "./words.js";

/** By segment and field: `words`, and the `base` that they were typed over. */
const drafts = JSON.parse(sessionStorage.getItem("drafts") ?? "{}");
const store = () => sessionStorage.setItem("drafts", JSON.stringify(drafts));

export const draftOf = (segmentId, field) => drafts[segmentId]?.[field];

/** The label whose editor holds a draft, if one does. */
export function draftedLabel(segmentId) {
  const [field] = Object.keys(drafts[segmentId] ?? {});
  return field === "speaker_name" ? "speaker_id" : field;
}

export function keepDraft(segmentId, field, draft) {
  (drafts[segmentId] ??= {})[field] = draft;
  store();
}

export function dropDraft(segmentId, field) {
  if (!draftOf(segmentId, field)) return;
  delete drafts[segmentId][field];
  if (!draftedLabel(segmentId)) delete drafts[segmentId];
  store();
}

export async function dropOrphanedDrafts() {
  for (const segmentId of Object.keys(drafts)) {
    const answer = await get(["segments", segmentId]).catch((error) => error);
    if (answer.status !== 404) continue;
    delete drafts[segmentId];
    store();
    notify(t("draft.dropped"), { kind: "error" });
  }
}

export function pointToDraft() {
  const segmentId = Object.keys(drafts).at(-1);
  if (!segmentId) return;
  const onclick = () => location.assign(link("segments", segmentId));
  notify(t("draft.kept"), { action: el("button", { onclick }, t("draft.open")) });
}
