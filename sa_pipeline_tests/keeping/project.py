"""A user's folder, with recordings, a manifest, labels and a home, and the commands run in it."""

import json
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from click.testing import CliRunner

from sa_pipeline.cli.main import main
from sa_pipeline_tests import fakes

CONSENTING = "metadata['consent'] = 'yes'"
FIRST, SECOND = "00000000-00000900", "00001000-00001900"


@dataclass
class Project:
    root: Path
    home_name: str = "home"

    @classmethod
    def started(cls, root):
        project = cls(root)
        fakes.write_tone(project.source("a"), hertz=180)
        fakes.write_tone(project.source("b"), hertz=200)
        project.manifest.write_text("path,licence,consent\na.wav,CC0,yes\nb.wav,CC-BY,yes\n")
        project.annotate()
        project.run("correct", f"{project.id_of('a')}-{FIRST}", "rejected", "yes")
        project.run("correct", f"{project.id_of('a')}-{SECOND}", "text", "Hello then.")
        return project

    def copied_to(self, root):
        shutil.copytree(self.root, root)
        copy = replace(self, root=root)
        copy.run("backfill")
        return copy

    def with_home(self, name):
        return replace(self, home_name=name)

    @property
    def home(self):
        return self.root / self.home_name

    @property
    def labels(self):
        return self.root / "labels"

    @property
    def manifest(self):
        return self.root / "rec" / "m.csv"

    def source(self, name):
        return self.root / "rec" / f"{name}.wav"

    def run(self, *arguments, status=0):
        """`status` may be several that will do. A traceback never does."""
        result = CliRunner(env={"SA_HOME": str(self.home)}).invoke(
            main, list(map(str, arguments)), catch_exceptions=False
        )
        assert result.exit_code in (status if isinstance(status, tuple) else [status]), (
            result.output
        )
        return result

    def annotate(self, status=0):
        arguments = ("--manifest", self.manifest, "--out", self.labels, *fakes.FLAGS)
        return self.run("annotate", *arguments, status=status)

    def ask(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def states(self):
        return {each["recording_id"]: each["state"] for each in self.ask("status")}

    def metadata(self):
        rows = self.ask("sql", "SELECT recording_id, metadata FROM recordings")
        return {row["recording_id"]: row["metadata"] for row in rows}

    def records(self, name):
        return json.loads((self.labels / f"{name}.json").read_bytes())

    def id_of(self, name):
        return self.records(name)[0]["recording_id"]

    def stored(self, recording_id, pattern):
        return sorted((self.home / "recordings" / recording_id).glob(pattern))

    def exported(self, where=CONSENTING, status=0):
        """The subtitles of each recording that an export hands over, by its name."""
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "set")
            self.run("export", "srt", "--out", out, "--where", where, status=status)
            return {path.stem: path.read_text() for path in out.rglob("*.srt")}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 8] ^= 0xFF
    path.write_bytes(data)


def empty(path):
    path.write_bytes(b"")
