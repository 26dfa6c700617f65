"""The commands on 2,000 recordings and 200,000 segments: python -m benchmarks.scale FOLDER

The home is generated in FOLDER on the first call, which takes some minutes and 1 GB.
"""

import argparse
import json
import random
import resource
import statistics
import time
from pathlib import Path

from benchmarks import stand_ins
from benchmarks.generated_home import SEGMENTS, SETTINGS, generate
from benchmarks.processes import run

FLAGS = [part for key, value in SETTINGS.items() for part in ("--set", f"{key}={value}")]
AGGREGATE = """SELECT classes.gender, classes.emotion, count(*) AS segments,
    sum(end_time - start_time) / 3.6e6 AS hours, avg(measures.pitch_hz)
    FROM annotations GROUP BY ALL"""


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(home: Path, *arguments: object) -> tuple[float, float, str]:
    """The CPU and wall seconds of the whole command, with its start, and what it printed."""
    cpu, wall = _cpu_seconds(), time.perf_counter()
    output = run(home, *arguments)
    return _cpu_seconds() - cpu, time.perf_counter() - wall, output


def report(name: str, samples: list[tuple[float, float, str]]) -> float:
    cpu, wall = (statistics.median(sample[part] for sample in samples) for part in (0, 1))
    print(f"{name:36}{cpu:7.2f} s CPU {wall:7.2f} s wall", flush=True)
    return cpu


def time_queries(home: Path, recordings: int, repeats: int) -> None:
    def measure(name: str, *arguments: str):
        samples = [timed(home, *arguments, "--json") for _ in range(repeats)]
        report(name, samples)
        return json.loads(samples[0][2])

    statuses = measure("status", "status")
    assert [each["state"] for each in statuses] == ["done"] * recordings
    plan = measure("backfill --dry-run", "backfill", "--dry-run", "--set", "review.max_rounds=1")
    assert plan["stale"] == {"reviews": recordings, "annotations": recordings}
    recording_id = statuses[recordings // 2]["recording_id"]
    segment_id = f"{recording_id}-00007000-00007900"
    assert measure("explain", "explain", segment_id, "pitch")["rounds"]
    groups = measure("aggregate over annotations", "sql", AGGREGATE)
    assert sum(group["segments"] for group in groups) == recordings * SEGMENTS
    label = f"FROM explanations WHERE segment_id = '{segment_id}' AND field = 'pitch'"
    narrowed = f"{label} AND recording_id = '{recording_id}'"
    assert len(measure("explanations, by both ids", "sql", narrowed)) == 1
    assert len(measure("explanations, by segment_id alone", "sql", label)) == 1
    assert measure("results", "sql", "FROM results WHERE is_outdated") == []


def time_new_recording(home: Path, repeats: int) -> None:
    empty = home.with_name("empty")
    samples: dict[Path, list[tuple[float, float, str]]] = {empty: [], home: []}
    # The empty home exists already, or the cost of making it would flatter the full one.
    sources = [
        stand_ins.write_tone(home.with_name(f"new{number}.wav"), 5, random.uniform(150, 250))
        for number in range(repeats + 1)
    ]
    added = {empty: [run(empty, "add", sources.pop()).split("\t")[0]], home: []}
    for source in sources:
        for root in (empty, home):
            samples[root].append(timed(root, "annotate", source, *FLAGS))
            records = json.loads(Path(samples[root][-1][2].strip()).read_bytes())
            added[root].append(records[0]["recording_id"])
    base = report("a new recording, in an empty home", samples[empty])
    full = report("a new recording, in this home", samples[home])
    print(f"{'':36}{full / base - 1:+7.0%} CPU")
    for root, recording_ids in added.items():
        run(root, "remove", *recording_ids)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recordings", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    home = options.folder.resolve() / "home"
    if not home.exists():
        generate(home, options.recordings)
    run(home, "sql", "SELECT 1")  # brings the catalog up to date
    time_queries(home, options.recordings, options.repeats)
    time_new_recording(home, options.repeats)


if __name__ == "__main__":
    main()
