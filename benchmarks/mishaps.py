"""Ctrl-C, two commands beside a notebook, and a full disk: python -m benchmarks.mishaps

Each must end in the result of an undisturbed run. For the full disk, give --small-disk an empty
file system of its own, such as `mount -t tmpfs -o size=8m tmpfs FOLDER`. Linux only.
"""

import argparse
import os
import shutil
import signal
import tempfile
from pathlib import Path

import duckdb

from benchmarks import stand_ins, trap
from benchmarks.kills import read_everything, result_of, run, start, warm_up
from benchmarks.processes import wait_until

ROOM_BYTES = (100_000, 900_000, 1_400_000, 1_900_000)
"""From too little for the catalog to nearly enough for the whole run."""


def ctrl_c(home: Path, command: list[str], snare: trap.Trap) -> None:
    log = home.with_suffix(".log")
    snare.set_for("200")
    process = start(home, command, log)
    hanging = wait_until(snare.caught, "it is midway")
    os.killpg(process.pid, signal.SIGINT)
    process.join(120)
    assert process.exitcode == 130 and "Traceback" not in log.read_text(), log.read_text()
    assert not Path(f"/proc/{hanging}").exists() and not any(home.glob("running/*"))
    shutil.rmtree(snare.folder)
    snare.folder.mkdir()


def two_commands(home: Path, command: list[str]) -> None:
    run(home, ["add", command[1]])
    logs = [home.with_suffix(f".{number}.log") for number in (1, 2)]
    with duckdb.connect(home / "catalog.duckdb") as notebook:  # for writing, as by default
        processes = [start(home, command, log) for log in logs]
        while any(process.is_alive() for process in processes):
            notebook.execute("FROM annotations JOIN priors USING (segment_id)").fetchall()
            processes[0].join(0.5)
            processes[1].join(0.5)
        assert notebook.execute("SELECT count(*) FROM annotations").fetchall() == [(4,)]
    assert [each.exitcode for each in processes] == [0, 0], [log.read_text() for log in logs]


def full_disk(home: Path, command: list[str], room: int, log: Path) -> str:
    ballast = home.with_name("ballast")
    ballast.write_bytes(bytes(shutil.disk_usage(home.parent).free - room))
    process = start(home, command, log)
    process.join()
    ballast.unlink()
    said = log.read_text()
    assert process.exitcode == 1 and "Traceback" not in said, said
    assert "disk is full" in said or "No space left" in said, said
    return read_everything(home)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small-disk", type=Path)
    small_disk = parser.parse_args().small_disk
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        snare = trap.Trap(scratch / "trap")
        snare.folder.mkdir()
        os.environ.update(snare.env)
        warm_up(scratch)
        sources = [str(stand_ins.write_tone(scratch / f"{n}.wav", hertz=n)) for n in (180, 200)]
        command = ["annotate", *sources, *trap.FLAGS, "--set", "threads=1"]
        run(scratch / "undisturbed", command)
        expected = result_of(scratch / "undisturbed")

        def ends_well(home: Path, what: str) -> None:
            run(home, command)
            assert result_of(home) == expected, what
            shutil.rmtree(home)
            print(f"{what}: same", flush=True)

        for room in ROOM_BYTES if small_disk else ():
            place = full_disk(small_disk / "home", command, room, scratch / "full.log")
            ends_well(small_disk / "home", f"a disk with room for {room} bytes, {place}")
        two_commands(scratch / "home", command)
        ends_well(scratch / "home", "two commands and a notebook")
        for jobs in ("1", "2"):
            ctrl_c(scratch / "home", [*command, "--jobs", jobs], snare)
            ends_well(scratch / "home", f"Ctrl-C with --jobs {jobs}")


if __name__ == "__main__":
    main()
