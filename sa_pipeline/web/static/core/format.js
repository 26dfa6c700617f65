// Times, shares, links and colours as the page shows them.

import { queryString } from "./api.js";
import { language, t } from "./words.js";

const SPEAKER_COLOURS = 8;

export function clock(ms, withTenths = false) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(ms / 3.6e6), Math.floor(ms / 6e4) % 60];
  const tenths = withTenths ? `.${Math.floor(ms / 100) % 10}` : "";
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two((ms / 1000) % 60)}${tenths}`;
}

export function duration(seconds) {
  const [unit, size] = seconds >= 3600 ? ["h", 3600] : seconds >= 100 ? ["min", 60] : ["s", 1];
  return t(`unit.${unit}`, { value: (seconds / size).toFixed(1) });
}

export const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;

export function moment(iso) {
  return new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
}

export const fileName = (path) => path.split(/[\\/]/).at(-1);

export function link(view, id, query) {
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ""}${queryString(query)}`;
}

/** The name of a CSS variable. Numbered speakers take the colours in turn. */
export function speakerColour(speakerId) {
  const sum = [...speakerId].reduce((total, letter) => total + letter.codePointAt(0), 0);
  const number = Number(speakerId.match(/(\d{1,6})$/)?.[1] ?? sum);
  return `speaker-${(number + SPEAKER_COLOURS - 1) % SPEAKER_COLOURS}`;
}
