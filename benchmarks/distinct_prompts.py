"""Do the prompts of a default export tell its clips apart?

sa-pipeline annotate ../shared/corpus/natural
python -m benchmarks.distinct_prompts ../shared/corpus/natural $SA_HOME --list

Each recording is annotated again as MP3, with the same segments and texts. Two clips differ in a
class if their first prompts state different ones, or only one states any, and MP3 changes neither.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import soundfile

import sa_pipeline
from sa_pipeline.errors import PipelineError, UsageError
from sa_pipeline.evaluation.folders import read_folder
from sa_pipeline.exports.examples import prompted_style, prompts_for
from sa_pipeline.exports.request import TrainingOptions
from sa_pipeline.exports.selection import kept_by_default
from sa_pipeline.exports.style_prompt import Stated, stated
from sa_pipeline.files import file_sha256
from sa_pipeline.schema.annotations import Annotation
from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.registry import Registry
from sa_pipeline.store.results import read_rows

TURN_KEYS = ("speaker_id", "start_time", "end_time", "language", "text")
REFERENCE_KEYS = ("speaker_id", "gender", "age", "emotion", "events", "text")

Recordings = Mapping[Path, list[Annotation]]


def annotations_of(home: Home, files: Sequence[Path]) -> Recordings:
    ids = {each.sha256: each.recording_id for each in Registry(home).all()}
    found = {}
    for path in files:
        recording_id = ids.get(file_sha256(path), "")
        if not recording_id or ANNOTATIONS.name not in read_pointer(home, recording_id).results:
            raise UsageError(f"{path} is not annotated in {home.root}")
        result = read_pointer(home, recording_id).results[ANNOTATIONS.name]
        found[path] = read_rows(home, recording_id, ANNOTATIONS, result)
    return found


def as_mp3(recordings: Recordings, scratch: Path) -> Recordings:
    audio, home = scratch / "audio", scratch / "home"
    audio.mkdir(parents=True, exist_ok=True)
    copies = {path: audio / f"{path.stem}.mp3" for path in recordings}
    for path, copy in copies.items():
        soundfile.write(copy, *soundfile.read(path))
        turns = [{key: getattr(row, key) for key in TURN_KEYS} for row in recordings[path]]
        copy.with_suffix(".json").write_text(json.dumps(turns))
    sa_pipeline.annotate(audio, timeline=audio, home=home, settings={"alignment.backend": "none"})
    found = annotations_of(Home.locate(home), list(copies.values()))
    return {path: found[copy] for path, copy in copies.items()}


def said(row: Annotation) -> Stated:
    return stated(prompted_style(row, hears_diction=False))


def differences(one: tuple[Stated, Stated], other: tuple[Stated, Stated]) -> int:
    """Each is what a clip's prompt states, as it is and as MP3."""
    return sum(
        one[0].get(name) == one[1].get(name) != other[0].get(name) == other[1].get(name)
        for name in one[0].keys() | other[0].keys()
    )


def report(title: str, clips: Sequence[tuple[Stated, Stated]]) -> None:
    counts = [differences(*pair) for pair in combinations(clips, 2)]
    if counts:
        share = sum(count >= 2 for count in counts) / len(counts)
        print(
            f"{title}: {len(clips)} clips; {share:.1%} of the pairs differ in two classes or more"
        )


def print_beside_references(path: Path, rows: Sequence[Annotation], prompts: int) -> None:
    turns = json.loads(path.with_suffix(".json").read_bytes())
    options = TrainingOptions(prompts=prompts, prompt_language="both")
    for row in rows:
        print(f"{path.stem} {row.start_time / 1000:.1f}-{row.end_time / 1000:.1f} s: {row.text}")
        for turn in turns:
            if turn["start_time"] < row.end_time and row.start_time < turn["end_time"]:
                print("  reference:", *(turn[key] for key in REFERENCE_KEYS if turn.get(key)))
        for language, texts in prompts_for(row, options, hears_diction=False)[1].items():
            print(*(f"  {language}: {text}" for text in texts), sep="\n")


def main(references: Path, home: Path, listing: int, scratch: Path) -> None:
    items = read_folder(references.resolve(), None, [home], needs_audio=True).items
    recordings = annotations_of(Home.locate(home), [item.audio for item in items])
    kept = kept_by_default({rows[0].recording_id: rows for rows in recordings.values() if rows})
    clips: dict[Path, list[tuple[Stated, Stated]]] = {}
    for path, again in as_mp3(recordings, scratch).items():
        twins = {(row.start_time, row.end_time): row for row in again}
        rows = [row for row in recordings[path] if row.segment_id in kept]
        clips[path] = [(said(row), said(twins[row.start_time, row.end_time])) for row in rows]
        if listing:
            print_beside_references(path, rows, listing)
    everything = [clip for each in clips.values() for clip in each]
    seen = Counter(name for plain, _ in everything for name in plain)
    same = Counter(n for plain, mp3 in everything for n in plain if plain[n] == mp3.get(n))
    print("Stated, and the same as MP3:", ", ".join(f"{n} {c}, {same[n]}" for n, c in seen.items()))
    for prefix in sorted({path.stem.partition("_")[0] for path in clips}):
        report(
            prefix, [c for path, own in clips.items() if path.stem.startswith(prefix) for c in own]
        )
    report("all", everything)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path, help="a folder of audio with references")
    parser.add_argument("home", type=Path, help="where it is annotated")
    parser.add_argument(
        "--list", nargs="?", const=1, default=0, type=int, dest="listing", metavar="N",
        help="show each clip's first N prompts beside its references",
    )  # fmt: skip
    parser.add_argument("--scratch", type=Path, help="keep the MP3 home here, for the next run")
    with tempfile.TemporaryDirectory() as folder:
        given = parser.parse_args()
        try:
            main(given.references, given.home, given.listing, given.scratch or Path(folder))
        except PipelineError as error:
            raise SystemExit(f"error: {error}") from None
