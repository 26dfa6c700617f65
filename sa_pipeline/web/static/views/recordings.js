// Every recording, with its state and how far it has been checked.

import { get } from "../core/api.js";
import { el, emptyState, fill, meter } from "../core/dom.js";
import { clock, duration, link } from "../core/format.js";
import { named, t } from "../core/words.js";
import { searchBox } from "../parts/filters.js";
import { stateMark } from "../parts/marks.js";
import { WindowedList } from "../parts/windowed-list.js";

const STATES = ["done", "stale", "pending", "failed"];
const COLUMNS = {
  name: (each) => each.name,
  state: (each) => -STATES.indexOf(each.state),
  length: (each) => -each.duration_ms,
  speakers: (each) => -each.speaker_count,
  segments: (each) => -each.segments,
  flagged: (each) => -each.flagged,
  checked: (each) => each.done / (each.segments || 1),
};
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function recordingsView({ query, setQuery }) {
  let [all, shown] = [[], []];
  const list = new WindowedList(48, (index) => row(shown[index]));
  const [states, summary, header] = [el(".switch"), el("span.summary"), el(".recording.header")];
  const body = el(".card.grow");
  const search = searchBox(t("recordings.search"), query.text ?? "", (text) => change({ text }));

  function change(changes) {
    query = { ...query, ...changes };
    setQuery(query);
    draw();
  }

  function draw() {
    const text = (query.text ?? "").toLowerCase();
    const key = COLUMNS[query.order] ?? COLUMNS.name;
    shown = all
      .filter((each) => !query.state || each.state === query.state)
      .filter((each) => `${each.path} ${each.recording_id}`.toLowerCase().includes(text))
      .sort((one, other) => key(one) - key(other) || byName(one.name, other.name));
    const stateButton = (state) => {
      const count = all.filter((each) => !state || each.state === state).length;
      const options = {
        onclick: () => change({ state }),
        "aria-pressed": state === (query.state ?? ""),
      };
      const words = state ? named("state", state) : t("all");
      return el("button", options, words, el("small", count.toLocaleString()));
    };
    const column = (order) => {
      const options = { onclick: () => change({ order }), "aria-pressed": COLUMNS[order] === key };
      return el("button", { class: order, ...options }, t(`column.${order}`));
    };
    const sum = (name) => shown.reduce((total, each) => total + (each[name] ?? 0), 0);
    fill(states, ["", ...STATES].map(stateButton));
    fill(header, Object.keys(COLUMNS).map(column));
    fill(
      summary,
      `${t("count.segments", { n: sum("segments") })} · ${duration(sum("duration_ms") / 1000)}`,
    );
    if (!all.length) {
      const advice = t("recordings.empty_advice");
      fill(body, emptyState(t("recordings.empty"), advice, "sa-pipeline annotate FOLDER"));
    } else if (!shown.length) fill(body, emptyState(t("no_match"), t("no_match_advice")));
    else if (!list.element.isConnected) fill(body, header, list.element);
    list.update(shown.length);
  }

  return {
    title: t("view.recordings"),
    element: el(".view.page", el(".toolbar", search, states, summary), body),
    keys: { "/": () => search.focus() },
    async refresh() {
      all = await get(["recordings"]);
      draw();
    },
  };
}

function row(each) {
  const number = (name, value) =>
    el("span", { class: name }, each.segments ? value.toLocaleString() : "–");
  return el(
    "a.recording",
    { href: link("recordings", each.recording_id), role: "listitem" },
    el("bdi.name", { title: each.path }, each.name),
    el(
      "span.state-cell",
      stateMark(each.state),
      el("span.faint", { title: each.reason }, each.reason),
    ),
    el("span.length", each.duration_ms === null ? "–" : clock(each.duration_ms)),
    number("speakers", each.speaker_count),
    number("segments", each.segments),
    number("flagged", each.flagged),
    el("span.checked", meter(each.done / (each.segments || 1), "checked"), number(null, each.done)),
  );
}
