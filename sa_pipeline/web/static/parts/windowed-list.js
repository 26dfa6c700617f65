// A list of any length, of which only the rows in sight exist.

import { el, fill } from "../core/dom.js";

const SPARE_ROWS = 4;
// Browsers cap an element's height, so past this a pixel of scrolling moves the rows further.
const TALLEST_PX = 15e6;

export class WindowedList {
  total = 0;
  #rows = el(".window-rows");
  #track = el(".window-track", this.#rows);
  #shown = new Map();
  element = el(".window", { role: "list" }, this.#track);

  /** `row(index)` makes a row's element. */
  constructor(rowHeight, row) {
    Object.assign(this, { rowHeight, row });
    this.element.style.setProperty("--row-height", `${rowHeight}px`);
    this.element.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  update(total = this.total) {
    this.total = total;
    this.#track.style.height = `${Math.min(total * this.rowHeight, TALLEST_PX)}px`;
    this.#shown.clear();
    this.#draw();
  }

  reveal(index) {
    const [top, height] = [this.element.scrollTop * this.#stretch, this.element.clientHeight];
    const rowTop = index * this.rowHeight;
    const isFar = rowTop < top - height / 2 || rowTop > top + 1.5 * height;
    const lowest = rowTop + 2 * this.rowHeight - height;
    const wanted = isFar ? rowTop - height / 3 : Math.min(Math.max(top, lowest), rowTop);
    this.element.scrollTop = wanted / this.#stretch;
  }

  get #stretch() {
    const [full, height] = [this.total * this.rowHeight, this.element.clientHeight];
    return full > TALLEST_PX ? (full - height) / (TALLEST_PX - height) : 1;
  }

  #draw() {
    const { scrollTop, clientHeight } = this.element;
    const top = scrollTop * this.#stretch;
    const first = Math.max(0, Math.floor(top / this.rowHeight) - SPARE_ROWS);
    const end = Math.ceil((top + clientHeight) / this.rowHeight) + SPARE_ROWS;
    const shown = new Map();
    for (let index = first; index < Math.min(end, this.total); index += 1) {
      shown.set(index, this.#shown.get(index) ?? this.row(index));
    }
    this.#shown = shown;
    this.#rows.style.top = `${first * this.rowHeight - top + scrollTop}px`;
    // Rows that stay are left in place, so that they keep the focus.
    const wanted = new Set(shown.values());
    for (const row of [...this.#rows.children]) if (!wanted.has(row)) row.remove();
    if (!this.#rows.firstChild) return void fill(this.#rows, [...wanted]);
    let next = this.#rows.firstChild;
    for (const row of wanted) {
      if (row === next) next = row.nextSibling;
      else this.#rows.insertBefore(row, next);
    }
  }
}
