// The segments that match a query, fetched a page at a time as they scroll into sight.

import { get } from "../core/api.js";
import { el, newestOnly } from "../core/dom.js";
import { clock, duration, percent } from "../core/format.js";
import { report } from "../core/notices.js";
import { classWords, fieldName, vocabulary } from "../core/words.js";
import { confidenceOf, doneMark, flagMarks, speakerMark, standing } from "./marks.js";
import { WindowedList } from "./windowed-list.js";

const PAGE = 100;
const ROW_HEIGHT = 62;
const SCROLL_REST_MS = 40;
const ALWAYS_SHOWN = ["gender", "age", "emotion", "pitch", "speed"];

export class SegmentList {
  selectedId = null;
  #selectedIndex = -1;
  #pages = new Map();
  /** Shown until their successors arrive, so that a refresh does not flicker. */
  #earlier = new Map();
  #asked = new Map();
  #timer;
  #list = new WindowedList(ROW_HEIGHT, (index) => this.#row(index));
  element = this.#list.element;

  /** `onPick(row, field)` hears of a click on a row, or on one of its labels. */
  constructor(onPick, { withRecording = false } = {}) {
    Object.assign(this, { onPick, withRecording });
  }

  #fetch = (query, page) => get(["segments"], { ...query, offset: page * PAGE, limit: PAGE });
  #fetchFirst = newestOnly(this.#fetch);

  /** Returns the first answer, with the totals. The same query keeps its place in the list. */
  async load(query) {
    const isSame = JSON.stringify(query) === JSON.stringify(this.query);
    const page = isSame ? Math.floor(this.element.scrollTop / ROW_HEIGHT / PAGE) : 0;
    const answer = await this.#fetchFirst(query, page);
    if (!answer) return null;
    if (!isSame) [this.element.scrollTop, this.#selectedIndex] = [0, -1];
    this.query = query;
    this.#earlier = isSame ? this.#pages : new Map();
    this.#pages = new Map([[page, answer.rows]]);
    this.#asked = new Map([[page, Promise.resolve()]]);
    this.#list.update(answer.total);
    return answer;
  }

  mark(index, segmentId) {
    [this.#selectedIndex, this.selectedId] = [index, segmentId];
    if (index >= 0) this.#list.reveal(index);
    this.#list.update();
  }

  async step(by) {
    // A correction may have taken the selected row out of the list, and the next has its place.
    const hasLeft = this.#selectedIndex >= 0 && !(await this.#isStillThere());
    const index = Math.max(0, this.#selectedIndex + (hasLeft && by > 0 ? 0 : by));
    const row = index < this.#list.total && (await this.#rowAt(index));
    if (row) await this.#pick(index, row);
  }

  async #isStillThere() {
    return (await this.#rowAt(this.#selectedIndex))?.segment_id === this.selectedId;
  }

  async #rowAt(index) {
    const page = Math.floor(index / PAGE);
    await this.#need(page);
    return this.#pages.get(page)?.[index % PAGE];
  }

  #need(page) {
    const [pages, asked] = [this.#pages, this.#asked];
    if (!asked.has(page)) {
      const arrival = this.#fetch(this.query, page).then((answer) => {
        pages.set(page, answer.rows);
        this.#list.update();
      });
      arrival.catch(() => asked.delete(page));
      asked.set(page, arrival);
    }
    return asked.get(page);
  }

  #pick(index, row, field) {
    this.mark(index, row.segment_id);
    return this.onPick(row, field);
  }

  #row(index) {
    const page = Math.floor(index / PAGE);
    const row = (this.#pages.get(page) ?? this.#earlier.get(page))?.[index % PAGE];
    if (!this.#pages.has(page)) {
      // Dragging the scroll bar passes hundreds of pages, which need not be fetched.
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#need(page).catch(report), SCROLL_REST_MS);
    }
    if (!row) return el(".segment.waiting");
    const isSelected = row.segment_id === this.selectedId;
    if (isSelected) this.#selectedIndex = index;
    const onclick = (event) => this.#pick(index, row, event.target.closest(".chip")?.dataset.field);
    const length = duration((row.end_time - row.start_time) / 1000);
    return el(
      ".segment",
      { role: "listitem", onclick, "aria-current": isSelected },
      el(".when", el("span", clock(row.start_time, true)), el("span.faint", length)),
      el(
        ".who",
        speakerMark(row),
        this.withRecording && el("bdi.faint", { title: row.recording_name }, row.recording_name),
      ),
      el(
        ".what",
        el(".line", said(row), flagMarks(row), doneMark(row)),
        el(
          ".chips",
          notableFields(row).map((field) => chip(row, field)),
        ),
      ),
    );
  }
}

function said({ text, language, flags }) {
  const kind = flags.includes("rejected") && "struck";
  return el("span.text", { class: kind, title: text, lang: language, dir: "auto" }, text || "–");
}

function notableFields(row) {
  const others = vocabulary.judged.filter(
    (field) =>
      vocabulary.fields[field] &&
      !ALWAYS_SHOWN.includes(field) &&
      (row.disputed_fields.includes(field) ||
        (Array.isArray(row[field]) && row[field].length)),
  );
  return [...ALWAYS_SHOWN, ...others].filter((field) => row[field] !== null);
}

function chip(row, field) {
  const [kind, confidence] = [standing(row, field), confidenceOf(row, field)];
  return el(
    "button.chip",
    { class: kind, "data-field": field, title: fieldName(field), tabIndex: -1 },
    classWords(field, row[field]),
    el("small", kind === "checked" ? "✓" : confidence !== null && percent(confidence)),
  );
}
