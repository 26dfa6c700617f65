// The small signs that lists and the inspector share: speakers, flags, states and confidence.

import { el } from "../core/dom.js";
import { speakerColour } from "../core/format.js";
import { named, t, vocabulary } from "../core/words.js";

const LOW_CONFIDENCE = 0.6;

export function speakerMark({ speaker_id: id, speaker_name: name }) {
  const style = { "--colour": `var(--${speakerColour(id)})` };
  return el("span.speaker", { style, title: `${name} (${id})` }, el("bdi", name));
}

export function flagMarks(row) {
  return row.flags.map((flag) => el("span.flag", { class: flag }, named("flag", flag)));
}

export const stateMark = (state, kind = "state") =>
  el("span.state", { class: state }, named(kind, state));

export const doneMark = (row) =>
  row.is_done && !row.flags.includes("rejected") && el("span.flag.checked", t("checked"));

export const shownWords = (segment, field) =>
  field === "speaker_name" ? segment.speaker_name : segment.words[field];

export const confidenceOf = (row, field) => row[`${field}_confidence`] ?? null;

/** "checked", "disputed", "low" or null. */
export function standing(row, field) {
  if (row.checked_fields.includes(field)) return "checked";
  if (row.disputed_fields.includes(field)) return "disputed";
  if (field === "text" && row.flags.includes("doubtful_text")) return "low";
  return (confidenceOf(row, field) ?? 1) < LOW_CONFIDENCE ? "low" : null;
}

/** The fields that have a value which nobody has checked. */
export const openFields = (row) =>
  vocabulary.judged.filter((field) => row[field] !== null && standing(row, field) !== "checked");

export function mostDoubtfulField(row) {
  const trust = (field) =>
    standing(row, field) === "disputed" ? -1 : (confidenceOf(row, field) ?? 1);
  return openFields(row).sort((one, other) => trust(one) - trust(other))[0] ?? "text";
}
