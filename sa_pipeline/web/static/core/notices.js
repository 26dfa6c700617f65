// Short messages at the foot of the page.

import { el, fill } from "./dom.js";
import { t } from "./words.js";

const SHOWN_MS = { news: 4000, error: 10000 };

export const noticeArea = el(".notices", { role: "status", "aria-live": "polite" });
let timer;

export function notify(message, { kind = "news", action } = {}) {
  fill(noticeArea, el(".notice", { class: kind }, el("span", message), action));
  clearTimeout(timer);
  timer = setTimeout(() => fill(noticeArea), SHOWN_MS[kind]);
}

export const errorWords = (error) => (error.status === 0 ? t("server.gone") : error.message);

export const report = (error) => notify(errorWords(error), { kind: "error" });
