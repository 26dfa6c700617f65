// A recording's waveform, fetched a minute at a time for the part that is in sight.

import { request } from "../core/api.js";
import { fill } from "../core/dom.js";
import { errorWords } from "../core/notices.js";
import { vocabulary } from "../core/words.js";

const { tile_ms: TILE_MS, peak_ms: PEAK_MS } = vocabulary.peaks;
const PER_TILE = TILE_MS / PEAK_MS;
const QUIETEST_FULL_SCALE = 0.02;

export class Peaks {
  #tiles = new Map();
  #wanted = [];
  #isFetching = false;

  constructor(recordingId, onArrival, problem) {
    Object.assign(this, { recordingId, onArrival, problem });
  }

  /** A level from 0 to 1 for each column, scaled to the loudest in sight. */
  levels(startMs, spanMs, columns) {
    const [first, last] = [startMs, startMs + spanMs].map((ms) => Math.floor(ms / TILE_MS));
    this.#wanted = Array.from({ length: last - first + 1 }, (_, at) => first + at);
    this.#fetch();
    const edge = (column) => Math.floor((startMs + (spanMs * column) / columns) / PEAK_MS);
    const levels = Array.from({ length: columns }, (_, column) => {
      let highest = 0;
      for (let at = edge(column); at < Math.max(edge(column + 1), edge(column) + 1); at += 1) {
        highest = Math.max(
          highest,
          this.#tiles.get(Math.floor(at / PER_TILE))?.[at % PER_TILE] ?? 0,
        );
      }
      return (highest / 255) ** 2;
    });
    const loudest = Math.max(...levels, QUIETEST_FULL_SCALE);
    return levels.map((level) => level / loudest);
  }

  /** One at a time, so that a drag across hours asks only for where it stops. */
  async #fetch() {
    const tile = this.#wanted.find((each) => !this.#tiles.has(each));
    if (this.#isFetching || tile === undefined) return;
    this.#isFetching = true;
    try {
      const response = await request(["recordings", this.recordingId, "peaks", tile]);
      this.#tiles.set(tile, new Uint8Array(await response.arrayBuffer()));
      fill(this.problem);
    } catch (error) {
      fill(this.problem, errorWords(error));
      return; // the next move tries again
    } finally {
      this.#isFetching = false;
    }
    this.onArrival();
  }
}
