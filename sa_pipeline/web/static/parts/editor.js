// The controls that correct one field of one segment, and their keys.

import { el, kbd } from "../core/dom.js";
import { isComposing } from "../core/keys.js";
import { className, classWords, fieldName, t, vocabulary } from "../core/words.js";
import { openFields, speakerMark } from "./marks.js";

const DIGITS = [..."1234567890"];

/** Words that were typed and not saved, so that neither a refresh nor a stray click loses them. */
const drafts = new Map();

export const draftedFields = (segment) =>
  [...drafts.keys()]
    .map((key) => key.split(" "))
    .filter(([segmentId]) => segmentId === segment.segment_id)
    .map(([, field]) => (field === "speaker_name" ? "speaker_id" : field));

/**
 * `host` has `correct(field, value, words, isWholeSpeaker)`, `confirm(fields)`, `isWholeSpeaker`
 * and `setWholeSpeaker`. Returns the element, and what each key does.
 */
export function editor(segment, field, host) {
  const about = vocabulary.fields[field];
  const keys = {};

  /** To choose what stands is to confirm it, which keeps the detail in its words. */
  function choice(key, content, isChosen, change) {
    const isUpheld = isChosen && !isWhole && !about?.is_list && segment[field] !== null;
    const open = openFields(segment).filter((each) => each === field);
    const act = isUpheld ? () => host.confirm(open, field) : change;
    if (key) keys[key.toLowerCase()] = act;
    const onclick = () => host.act(act);
    return el("button.choice", { onclick, "aria-pressed": isChosen }, key && kbd(key), content);
  }

  const parts = [];
  const mayBeWhole = field === "speaker_id" || about?.group === "speaker";
  const isWhole = mayBeWhole && host.isWholeSpeaker;
  const correct = (value, words) => host.correct(field, value, words, isWhole);
  if (field === "speaker_id") parts.push(speakerChoices(segment, choice, correct));
  else if (about?.classes.length) parts.push(classChoices(segment, field, choice, correct));
  if (field === "emotion" && segment.emotion) parts.push(intensities(segment, keys, host));
  if (mayBeWhole) {
    keys.w = () => host.setWholeSpeaker(!host.isWholeSpeaker);
    parts.push(wholeSpeakerBox(segment, field, isWhole, keys.w));
  }

  const write = (name, value, hint, send) => wordsBox(segment, name, value, hint, send, host);
  if (field === "speaker_id") {
    const rename = (name) => host.correct("speaker_name", name, name, true);
    parts.push(write("speaker_name", "", t("edit.rename", { name: segment.speaker_name }), rename));
  } else if (about?.classes.length) {
    parts.push(write(field, "", t("edit.own_words"), (words) => correct(words, words)));
  } else {
    const now = segment.words[field] ?? "";
    parts.push(write(field, now, fieldName(field), (words) => correct(words, words)));
  }

  if (openFields(segment).includes(field)) {
    keys.c = () => host.confirm([field]);
    const onclick = () => host.act(keys.c);
    parts.push(el("button.confirm-one", { onclick }, kbd("C"), t("edit.confirm_one")));
  }
  return { element: el(".editor", parts), keys };
}

function classChoices(segment, field, choice, correct) {
  const { classes, is_list: isList } = vocabulary.fields[field];
  const held = [segment[field] ?? []].flat();
  const set = (names) => correct(names.join(",") || "none", classWords(field, names));
  const toggled = (name) => classes.filter((each) => held.includes(each) !== (each === name));
  const isUnknown = segment[field] === null && segment.words[field] === null;
  return el(
    ".choices",
    classes.map((name, at) =>
      choice(DIGITS[at], className(field, name), held.includes(name), () =>
        set(isList ? toggled(name) : [name]),
      ),
    ),
    isList && choice("N", t("none"), segment[field]?.length === 0, () => set([])),
    choice("U", t("unknown"), isUnknown, () => correct("unknown", t("unknown"))),
  );
}

function intensities(segment, keys, host) {
  const names = Object.keys(vocabulary.words.en.intensity);
  // The record holds the intensity only in words.
  const isHeld = (name) =>
    Object.values(vocabulary.words).some((each) =>
      segment.words.emotion.includes(each.intensity[name]),
    );
  const set = (name) => {
    const words = `${className("emotion", segment.emotion)} · ${className("intensity", name)}`;
    return host.correct("emotion", `${segment.emotion} (${name})`, words, false, "intensity");
  };
  keys.i = () => set(names[(names.findIndex(isHeld) + 1) % names.length]);
  const button = (name) => {
    const onclick = () => host.act(() => set(name));
    return el("button", { onclick, "aria-pressed": isHeld(name) }, className("intensity", name));
  };
  return el(
    ".line",
    el("span.faint", t("edit.intensity")),
    el(".switch", names.map(button)),
    kbd("I"),
  );
}

function speakerChoices(segment, choice, correct) {
  return el(
    ".choices",
    segment.speakers.map((speaker, at) =>
      choice(DIGITS[at], speakerMark(speaker), speaker.speaker_id === segment.speaker_id, () =>
        correct(speaker.speaker_id, speaker.speaker_name),
      ),
    ),
    choice("N", t("edit.new_speaker"), false, () =>
      correct(segment.new_speaker_id, segment.new_speaker_id),
    ),
  );
}

function wholeSpeakerBox(segment, field, checked, onchange) {
  const { segments: n } = segment.speakers.find((each) => each.speaker_id === segment.speaker_id);
  const words = t(field === "speaker_id" ? "edit.merge" : "edit.whole_speaker", { n });
  return el("label.whole", el("input", { type: "checkbox", checked, onchange }), words, kbd("W"));
}

function wordsBox(segment, field, saved, hint, send, host) {
  const key = `${segment.segment_id} ${field}`;
  const box = el("textarea", {
    value: drafts.get(key) ?? saved,
    placeholder: hint,
    "aria-label": hint,
    rows: saved ? 3 : 1,
    dir: "auto",
    spellcheck: false, // some browsers send what they check to a server
  });
  const isChanged = () =>
    box.value.trim() !== saved && (field === "text" || box.value.trim() !== "");
  const submit = () => {
    const words = box.value.trim();
    box.blur();
    if (!isChanged()) return;
    host.act(async () => {
      drafts.delete(key);
      try {
        await send(words);
      } catch (error) {
        drafts.set(key, words);
        throw error;
      }
    });
  };
  // The box keeps the focus, or a redraw on its blur could take the button from under the click.
  const onmousedown = (event) => event.preventDefault();
  const button = el("button.primary", { onclick: submit, onmousedown }, t("edit.save"), kbd("↵"));
  const prompt = kbd("E");
  const update = () => {
    button.hidden = !isChanged();
    prompt.hidden = isChanged();
  };
  box.oninput = () => {
    if (isChanged()) drafts.set(key, box.value);
    else drafts.delete(key);
    update();
  };
  box.onkeydown = (event) => {
    if (isComposing(event)) return;
    if (event.key === "Enter") {
      event.preventDefault();
      submit();
    } else if (event.key === "Escape") {
      drafts.delete(key);
      box.value = saved;
      update();
    }
  };
  update();
  return el(".words-box", box, prompt, button);
}
