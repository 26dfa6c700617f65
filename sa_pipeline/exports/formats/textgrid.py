"""Praat TextGrids, with a tier for each speaker."""

from collections.abc import Iterator, Sequence

from sa_pipeline.exports.destination import Folder
from sa_pipeline.exports.formats.plain_text import distinct, one_line
from sa_pipeline.exports.sources import Selected
from sa_pipeline.schema.annotations import Annotation

LAYOUT = "`NAME.TextGrid` has a tier for each speaker of one recording."


def write(folder: Folder, selected: Selected) -> None:
    tiers = _tiers(selected.annotations)
    names = distinct({key: one_line(rows[0].speaker_name) for key, rows in tiers.items()})
    end = max(selected.recording.duration_ms, *(row.end_time for row in selected.annotations))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_span(0, end)]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (key, rows) in enumerate(tiers.items(), 1):
        intervals = list(_intervals(rows, end))
        tier = ['class = "IntervalTier"', f"name = {_quoted(names[key])}", *_span(0, end)]
        tier.append(f"intervals: size = {len(intervals)}")
        for index, (start, stop, text) in enumerate(intervals, 1):
            tier.append(f"intervals [{index}]:")
            tier += _indented([*_span(start, stop), f"text = {_quoted(text)}"])
        lines += _indented([f"item [{number}]:", *_indented(tier)])
    path = folder.path / f"{selected.source.name}.TextGrid"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _tiers(rows: Sequence[Annotation]) -> dict[str, list[Annotation]]:
    """Intervals cannot overlap, so a speaker whose segments do gets a further tier."""
    tiers: dict[str, list[Annotation]] = {}
    for row in rows:
        level = 0
        while (tier := tiers.setdefault(f"{level} {row.speaker_id}", [])) and (
            tier[-1].end_time > row.start_time
        ):
            level += 1
        tier.append(row)
    return tiers


def _intervals(rows: Sequence[Annotation], end: int) -> Iterator[tuple[int, int, str]]:
    done = 0
    for row in rows:
        if row.start_time > done:
            yield done, row.start_time, ""
        yield row.start_time, row.end_time, one_line(row.text)
        done = row.end_time
    if done < end:
        yield done, end, ""


def _span(start: int, end: int) -> list[str]:
    return [f"xmin = {start / 1000}", f"xmax = {end / 1000}"]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]
