// How the filtered speech divides among classes, speakers and qualities. A click filters.

import { get } from "../core/api.js";
import { el, fill, meter, newestOnly } from "../core/dom.js";
import { duration, link, percent } from "../core/format.js";
import { report } from "../core/notices.js";
import { className, fieldName, languageName, t } from "../core/words.js";
import { Filters, toggled } from "../parts/filters.js";
import { noSegments } from "./corpus.js";

export function distributionsView({ query, setQuery, signal }) {
  const body = el(".scroll.grow");
  const listen = el("a.button.summary", t("distributions.listen"));
  const onChange = (changed) => {
    setQuery(changed);
    refresh().catch(report);
  };
  const filters = new Filters(query, signal, onChange, listen);
  const load = newestOnly(() => get(["distributions"], filters.query));

  async function refresh() {
    listen.href = link("corpus", null, filters.query);
    const found = await load();
    if (!found) return;
    if (!found.total) return void fill(body, el(".card", noSegments(filters)));
    fill(body, el(".figures", figures(found)), el(".charts", charts(found, filters)));
  }

  return {
    title: t("view.distributions"),
    element: el(".view.page", filters.element, body),
    keys: filters.keys,
    refresh,
  };
}

function figures(found) {
  const all = {
    speech: duration(found.seconds),
    segments: found.total.toLocaleString(),
    recordings: found.recordings.toLocaleString(),
    speakers: found.speaker_count.toLocaleString(),
    checked: `${found.done.toLocaleString()} (${percent(found.done / found.total)})`,
  };
  return Object.entries(all).map(([name, value]) =>
    el(".card.figure", el("span.faint", t(`column.${name}`)), el("strong", value)),
  );
}

function charts(found, filters) {
  const { query } = filters;
  const bar = (words, share, narrowed, kind) => ({ words, ...share, narrowed, kind });
  function draw({ words, seconds, count, narrowed, kind }, longest) {
    const title = `${words} · ${t("count.segments", { n: count })}`;
    return el(
      "button.bar",
      { class: [kind, !count && "faint"], title, onclick: () => filters.set(narrowed) },
      el("bdi", words),
      meter(seconds / longest),
      el("span.number", count ? duration(seconds) : "–"),
      el("span.number.faint", count > 0 && percent(seconds / found.seconds)),
    );
  }
  function chart(title, bars) {
    const longest = Math.max(...bars.map((each) => each.seconds)) || 1;
    return el(
      "section.card.chart",
      el("h2", title),
      bars.map((each) => draw(each, longest)),
    );
  }

  const facets = Object.entries(found.facets).map(([facet, shares]) => {
    const one = ([choice, share]) =>
      bar(
        className(facet, choice),
        share,
        toggled(query, facet, choice),
        choice === "unknown" && choice,
      );
    return chart(fieldName(facet), Object.entries(shares).map(one));
  });
  const histograms = Object.entries(found.histograms).map(([name, bins]) => {
    const one = ({ min, max, ...share }) => {
      const words = min === null ? `< ${max}` : max === null ? `≥ ${min}` : `${min} – ${max}`;
      return bar(words, share, {
        ...query,
        [`min_${name}`]: min?.toString(),
        [`max_${name}`]: max?.toString(),
      });
    };
    return chart(t(`measure.${name}`), bins.map(one));
  });
  const language = (each) =>
    bar(languageName(each.language), each, { ...query, language: each.language });
  const speaker = (each) => {
    const narrowed = { ...query, recording: each.recording_id, speaker_id: each.speaker_id };
    return bar(`${each.recording_name} · ${each.speaker_name}`, each, narrowed);
  };
  return [
    chart(fieldName("language"), found.languages.map(language)),
    facets,
    histograms,
    chart(t("distributions.speakers"), found.speakers.map(speaker)),
  ];
}
