"""Homes as released versions wrote them. Never regenerate one: add another beside it.

format_1.tar.xz is a two-second tone under the tests' fake models, with a manifest column, annotated
as female and then as male. Its Dagster folder is left out.
"""

import json
import tarfile
from pathlib import Path

import pytest

SEGMENT = "talk-534f9578f633-00000000-00000900"


@pytest.fixture
def ask(cli, home):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(home.root, filter="data")
    return lambda *arguments: json.loads(cli(*arguments, "--json").stdout)


def test_it_opens_whole_and_can_be_corrected_rolled_back_and_backfilled(ask, cli, home):
    written = json.loads((home.output_dir / "talk.json").read_bytes())
    shown = ask("sql", "FROM annotations ORDER BY start_time")
    assert [{key: row[key] for key in written[0]} for row in shown] == written
    assert ask("sql", "SELECT metadata FROM recordings") == [{"metadata": {"licence": "CC0"}}]
    explained = ask("explain", SEGMENT, "gender")
    assert (explained["value"], explained["corrections"]) == ("male", [])
    assert ask("diff")["fields"]["gender"]["changed"] == 2

    cli("correct", SEGMENT, "emotion", "sad")
    cli("rollback")
    labels = "SELECT gender, emotion FROM annotations ORDER BY start_time LIMIT 1"
    assert ask("sql", labels) == [{"gender": "female", "emotion": "sad"}]
    assert ask("backfill")["failed"] == {}
    assert ask("sql", labels) == [{"gender": "female", "emotion": "sad"}]
    assert [each["state"] for each in ask("status")] == ["done"]
