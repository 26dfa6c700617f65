"""What a default export keeps of recordings that have references, by the start of their names.

sa-pipeline annotate ../shared/corpus/natural
python -m benchmarks.exported_clips ../shared/corpus/natural $SA_HOME --list

In place of the home it takes the folder that a default `export jsonl` wrote. That lacks the
segments left out, so a word that is dropped beside one of them can go uncounted.
"""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.false_starts import FalseStart, read_false_starts
from sa_pipeline.errors import PipelineError, UsageError
from sa_pipeline.evaluation.benchmark import Item, labelled_segments
from sa_pipeline.evaluation.clip_text import Segment
from sa_pipeline.evaluation.exported import has_two_voices, score_export
from sa_pipeline.evaluation.folders import read_folder
from sa_pipeline.evaluation.runs import export_segments
from sa_pipeline.evaluation.tabulate import EXPORT_TITLES
from sa_pipeline.files import file_sha256
from sa_pipeline.inputs.json_timelines import read_json
from sa_pipeline.schema.evaluation import ExportedClip, ExportShare
from sa_pipeline.schema.ids import recording_id_for
from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.results import read_rows

Row = tuple[int, int, object, str | None, bool]
"""Start and end in milliseconds, speaker, text, and whether it is exported."""


@dataclass(frozen=True)
class Score:
    name: str
    clips: list[ExportedClip]
    shares: list[ExportShare]
    planted: list[FalseStart]

    @property
    def group(self) -> str:
        """zh_chat_1 is in zh_chat, and en_call_a7ccc3 in en_call."""
        return re.split(r"_[a-f]*[0-9]", Path(self.name).stem)[0]

    def unwritten(self, clips: Sequence[ExportedClip]) -> list[FalseStart]:
        return [
            each
            for each in self.planted
            if any(each.is_in(clip) and not each.is_written_in(clip) for clip in clips)
        ]


def score(rows: Iterable[Row], reference: Path) -> Score:
    """All of one recording's segments, kept or not, against its reference JSON."""
    turns = labelled_segments(read_json(reference), reference)
    item = Item(reference.name, reference, turns, {"source": reference.parent.name}, reference.name)
    return _scored(item, [Segment(a, b, text or "", kept) for a, b, _, text, kept in rows])


def table(scores: Sequence[Score], listing: bool = False) -> str:
    groups = defaultdict(list)
    for each in scores:
        groups[each.group].append(each)
    if len(groups) > 1:
        groups["all"] = list(scores)
    rows = [["", "clips", *EXPORT_TITLES.values(), "false starts without their words"]]
    rows += [[name, *_figures(own)] for name, own in groups.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [line for each in scores for line in _listed(each)] if listing else []
    return "\n".join(lines + ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows])


def _scored(item: Item, segments: Sequence[Segment]) -> Score:
    export = score_export("benchmark", item, segments)
    return Score(item.name, export.clips, export.shares, read_false_starts(item.audio))


def _figures(scores: Sequence[Score]) -> Iterator[str]:
    yield str(sum(len(each.clips) for each in scores))
    for metric in EXPORT_TITLES:
        own = [share for each in scores for share in each.shares if share.metric == metric]
        yield _share(sum(share.part for share in own), sum(share.whole for share in own))
    planted = [(each, start) for each in scores for start in each.planted]
    exported = sum(any(map(start.is_in, each.clips)) for each, start in planted)
    unwritten = sum(len(each.unwritten(each.clips)) for each in scores)
    yield _share(unwritten, len(planted)) + (f"; {exported} exported" if planted else "")


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%} ({part:.0f}/{whole:.0f})" if whole else "-"


def _listed(scored: Score) -> Iterator[str]:
    for clip in scored.clips:
        faults = ["TWO VOICES"] * has_two_voices(clip)
        faults += ["FALSE START NOT WRITTEN"] * bool(scored.unwritten([clip]))
        yield (
            f"{scored.name} {clip.start_time / 1000:.2f}-{clip.end_time / 1000:.2f} s, second "
            f"voice {clip.second_voice_ms} ms, {clip.errors}/{clip.length} errors"
            + "".join(f", {fault}" for fault in faults)
            + f"\n  reference: {clip.reference}\n  exported:  {clip.prediction}"
        )


def _from_home(home: Home, items: Sequence[Item]) -> dict[str, list[Segment]]:
    ids = {each.sha256: each.recording_id for each in Registry(home).all()}
    annotations = {}
    for item in items:
        recording_id = ids.get(file_sha256(item.audio))
        if recording_id and (
            result := read_pointer(home, recording_id).results.get(ANNOTATIONS.name)
        ):
            annotations[item.name] = read_rows(home, recording_id, ANNOTATIONS, result)
    if lacking := len(items) - len(annotations):
        print(f"{lacking} of {len(items)} recordings are not annotated there, and are left out")
    return export_segments(annotations)


def _from_export(folder: Path, items: Sequence[Item]) -> dict[str, list[Segment]]:
    """A recording of which it has no clip counts as wholly thrown away."""
    clips = defaultdict(list)
    for path in folder.glob("*.jsonl"):
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            segment = Segment(row["start_time"], row["end_time"], row["text"], True)
            clips[row["recording_id"]].append(segment)
    return {
        item.name: clips[recording_id_for(item.audio.stem, file_sha256(item.audio))]
        for item in items
    }


def main(references: Path, results: Path, listing: bool) -> None:
    items = read_folder(references.resolve(), None, [results], needs_audio=True).items
    if any(results.glob("*.jsonl")):
        found = _from_export(results, items)
    elif (home := Home.locate(results)).exists:
        found = _from_home(home, items)
    else:
        raise UsageError(f"{results} is neither a home nor a jsonl export")
    if not any(found.values()):
        raise UsageError(f"{results} holds no segment of the recordings in {references}")
    print(table([_scored(item, found[item.name]) for item in items if item.name in found], listing))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path, help="a folder of audio with references")
    parser.add_argument("results", type=Path, help="a home, or a jsonl export")
    parser.add_argument("--list", action="store_true", dest="listing", help="show every clip")
    try:
        main(**vars(parser.parse_args()))
    except PipelineError as error:
        raise SystemExit(f"error: {error}") from None
