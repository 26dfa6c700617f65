// One segment: its audio, its labels, and for the open label its editor and explanation.

import { get } from "../core/api.js";
import { el, emptyState, fill, kbd, newestOnly } from "../core/dom.js";
import { inTurn, save } from "../core/edits.js";
import { clock, duration, link } from "../core/format.js";
import { isTyping } from "../core/keys.js";
import { errorWords, notify } from "../core/notices.js";
import { player } from "../core/player.js";
import { fieldName, t } from "../core/words.js";
import { draftedFields, editor } from "./editor.js";
import { explanation } from "./explanation.js";
import { FIELD_ORDER, labelTable } from "./label-table.js";
import { flagMarks, mostDoubtfulField, openFields } from "./marks.js";
import { Transport } from "./transport.js";

const EXPLAIN_REST_MS = 150;
const FIELD_KEYS = [..."1234567890nuwci"];

export class Inspector {
  segment = null;
  field = null;
  isWholeSpeaker = false;
  element = el("section.inspector");
  #head = el("header");
  #labels = el(".labels");
  #pane = el(".pane");
  #foot = el("footer");
  #why = el(".why");
  #editorKeys = {};
  #explained = null;
  #wantedId = null;
  #timer;

  /**
   * `isWide` puts the open label beside the others. `onlyField` is what Enter confirms, if not
   * all. `onEdit(field)` hears of each change; the field is null if the segment was dealt with.
   */
  constructor(signal, { isWide = false, onlyField = null, onEdit = () => {} } = {}) {
    Object.assign(this, { signal, isWide, onlyField });
    this.onEdit = (field) => signal.aborted || onEdit(field);
    this.transport = new Transport(signal);
    this.element.classList.toggle("wide", isWide);
    this.clear();
  }

  clear(state = emptyState(t("inspector.empty"), t("inspector.empty_advice"))) {
    [this.segment, this.#wantedId] = [null, null];
    fill(this.element, state);
  }

  #fetch = newestOnly((segmentId) => get(["segments", segmentId]));

  async show(segmentId, { field = this.field, plays = true } = {}) {
    this.#wantedId = segmentId;
    [this.field, this.isWholeSpeaker] = [field, false];
    if (isTyping(document.activeElement) && this.#isFocused) document.activeElement.blur();
    const segment = await this.#load();
    if (!segment || this.signal.aborted) return;
    if (plays) player.play(segment);
    else if (player.segment?.segment_id !== segmentId) player.stop();
    this.#draw();
  }

  async refresh() {
    if (!this.segment || this.segment.segment_id !== this.#wantedId) return;
    const before = JSON.stringify(this.segment);
    const segment = await get(["segments", this.#wantedId]).catch((error) => error);
    // An edit or a move that came meanwhile has fetched something newer.
    if (JSON.stringify(this.segment) !== before || this.segment.segment_id !== this.#wantedId)
      return;
    if (segment.status === 404) return this.#showGone();
    if (segment instanceof Error || JSON.stringify(segment) === before) return;
    // Redrawing would end an input method's composition, and only what is drawn may be confirmed.
    if (isTyping(document.activeElement) && this.#isFocused) {
      const later = () => setTimeout(() => inTurn(() => this.refresh()));
      return document.activeElement.addEventListener("blur", later, { once: true });
    }
    this.segment = segment;
    this.#draw();
  }

  async #load() {
    if (!this.#wantedId) return null;
    try {
      const segment = await this.#fetch(this.#wantedId);
      if (!segment || segment.segment_id !== this.#wantedId) return null;
      this.segment = segment;
      return segment;
    } catch (error) {
      if (error.status !== 404) throw error;
      return this.#showGone();
    }
  }

  #showGone() {
    this.clear(emptyState(t("inspector.gone"), t("inspector.gone_advice")));
  }

  get #isFocused() {
    return this.element.contains(document.activeElement);
  }

  open(field) {
    if (!this.segment) return;
    if (field !== this.field) this.isWholeSpeaker = false;
    this.field = field;
    this.#draw();
  }

  /** The keys. Those that need no server act at once, so that typing can follow T directly. */
  keys(step) {
    const move = (by) => () =>
      inTurn(() => {
        if (!this.field || !this.segment) return step(by);
        const at = FIELD_ORDER.indexOf(this.field) + by;
        this.open(FIELD_ORDER.at(at % FIELD_ORDER.length));
      });
    const [next, previous] = [1, -1].map((by) => () => inTurn(() => step(by)));
    const inField = (key) => [key, () => this.act(() => this.#editorKeys[key]?.())];
    return {
      ...Object.fromEntries(FIELD_KEYS.map(inField)),
      ...{ j: next, ArrowRight: next, k: previous, ArrowLeft: previous },
      ...{ ArrowDown: move(1), ArrowUp: move(-1) },
      Space: () => this.segment && this.transport.toggle(),
      r: () => this.segment && player.play(this.segment),
      o: () => this.segment && this.transport.otherVersion(),
      l: () => this.act(() => this.open(mostDoubtfulField(this.segment))),
      s: () => this.act(() => this.open("speaker_id")),
      t: () => this.#type("text"),
      e: () => this.#type(this.field ?? "text"),
      x: () => this.act(() => this.#toggleRejected()),
      Enter: () => this.act(() => this.#confirmAll()),
      Escape: () => !this.isWide && this.open(null),
    };
  }

  #type(field) {
    this.open(field);
    const box = this.element.querySelector("textarea");
    box?.focus();
    box?.setSelectionRange(box.value.length, box.value.length);
  }

  /** An impatient second Enter must not confirm the next segment, which nobody has heard yet. */
  act(action) {
    const seenId = this.segment?.segment_id;
    const isInHand = () =>
      seenId && seenId === this.#wantedId && this.segment?.segment_id === seenId;
    return inTurn(() => isInHand() && action());
  }

  setWholeSpeaker(isWhole) {
    this.isWholeSpeaker = isWhole;
    this.#draw();
  }

  async correct(field, value, words, isWholeSpeaker, changed = field) {
    const body = { field, value, whole_speaker: isWholeSpeaker };
    const key = isWholeSpeaker && field !== "speaker_name" ? "saved.whole_speaker" : "saved.one";
    await this.#save("correct", body, () => t(key, { field: fieldName(field), value: words }));
    await this.onEdit(changed);
  }

  async confirm(fields, changed = fields[0]) {
    const unsaved = draftedFields(this.segment)[0];
    if (unsaved) {
      this.#type(unsaved);
      return notify(t("edit.unsaved"));
    }
    const seen = Object.fromEntries(fields.map((field) => [field, this.segment.words[field]]));
    const describe = (taken) =>
      t("saved.confirmed", { field: fieldName(taken[0]), n: taken.length });
    if (fields.length) await this.#save("confirm", { seen }, describe);
    await this.onEdit(changed);
  }

  #confirmAll() {
    const { onlyField, segment } = this;
    if (segment.flags.includes("rejected")) return this.onEdit(null);
    // Only a known value can be confirmed, so "I cannot tell either" is a correction.
    if (
      onlyField &&
      segment.words[onlyField] === null &&
      !segment.checked_fields.includes(onlyField)
    ) {
      return this.correct(onlyField, "unknown", t("unknown"), false, null);
    }
    return this.confirm(
      openFields(segment).filter((f) => f === (onlyField ?? f)),
      null,
    );
  }

  async #toggleRejected() {
    const wasRejected = this.segment.flags.includes("rejected");
    const body = { field: "rejected", value: wasRejected ? "no" : "yes" };
    await this.#save("correct", body, () => t(wasRejected ? "saved.restored" : "saved.rejected"));
    await this.onEdit(wasRejected ? "rejected" : null);
  }

  async #save(verb, body, describe) {
    try {
      await save(this.segment.segment_id, verb, body, describe);
    } catch (error) {
      if (error.status === 409) error.message = t("saved.conflict");
      if (error.status === 409 && (await this.#load())) this.#draw();
      throw error;
    }
    this.isWholeSpeaker = false;
    if (await this.#load()) this.#draw();
  }

  #draw() {
    const { segment } = this;
    const restoreFocus = keepingFocus(this.element);
    if (this.isWide) this.field ??= mostDoubtfulField(segment);
    if (!this.#head.isConnected) {
      const body = el(".body", this.#labels, this.isWide && this.#pane);
      fill(this.element, this.#head, this.transport.element, body, this.#foot);
    }
    this.element.dataset.segment = segment.segment_id;
    fill(this.#head, heading(segment));
    fill(this.#foot, this.#buttons());
    this.transport.show(segment);
    const edit = this.field && editor(segment, this.field, this);
    this.#editorKeys = edit?.keys ?? {};
    const title = this.isWide && el("h2", fieldName(this.field));
    const detail = edit && el(".detail", title, edit.element, this.#why);
    const pick = (field) => this.open(field === this.field && !this.isWide ? null : field);
    fill(this.#labels, labelTable(segment, this.field, pick, !this.isWide && detail));
    if (this.isWide) fill(this.#pane, detail);
    else edit?.element.scrollIntoView({ block: "nearest" });
    this.#labels.querySelector("[aria-expanded=true]")?.scrollIntoView({ block: "nearest" });
    restoreFocus();
    this.#explain();
  }

  #buttons() {
    const isRejected = this.segment.flags.includes("rejected");
    const confirm = this.onlyField
      ? t("edit.confirm_field", { field: fieldName(this.onlyField) })
      : t("edit.confirm_all");
    return [
      el(
        "button.primary",
        { onclick: () => this.act(() => this.#confirmAll()), disabled: isRejected },
        confirm,
        kbd("↵"),
      ),
      el(
        "button.danger",
        { onclick: () => this.act(() => this.#toggleRejected()) },
        t(isRejected ? "edit.restore" : "edit.reject"),
        kbd("X"),
      ),
    ];
  }

  #explain() {
    const { segment, field } = this;
    const subject = field && `${segment.segment_id} ${field}`;
    const key = subject && `${subject} ${segment.revision}`;
    if (key === this.#explained) return;
    if (!this.#explained?.startsWith(`${subject} `)) fill(this.#why, el("p.faint", t("loading")));
    this.#explained = key;
    clearTimeout(this.#timer);
    if (!field) return;
    // Arrowing through the labels should not start a query for each one passed.
    this.#timer = setTimeout(async () => {
      const content = await get(["segments", segment.segment_id, "explain", field])
        .then(explanation)
        .catch((error) => el("p.problem", errorWords(error)));
      if (key === this.#explained) fill(this.#why, content);
    }, EXPLAIN_REST_MS);
  }
}

/** For whoever moves by Tab: with the focus lost, their next Enter would confirm everything. */
function keepingFocus(container) {
  const { activeElement: held } = document;
  const controls = () => [...container.querySelectorAll("button, input")];
  const [at, field] = [controls().indexOf(held), held.dataset.field];
  return () => {
    if (at < 0 || held.isConnected) return;
    (controls().find((each) => field && each.dataset.field === field) ?? controls()[at])?.focus();
  };
}

function heading(segment) {
  const { start_time: start, end_time: end, snr_db: snr, channel } = segment;
  const facts = [
    `${clock(start, true)} – ${clock(end, true)}`,
    duration((end - start) / 1000),
    snr !== null && t("inspector.snr", { value: Math.round(snr) }),
    channel !== null && t("inspector.channel", { value: channel }),
  ];
  const href = link("segments", segment.segment_id);
  return [
    el("a", { href, title: segment.segment_id }, el("bdi", segment.recording_name)),
    el("span.faint", facts.filter(Boolean).join(" · ")),
    flagMarks(segment),
  ];
}
