"""A table for spreadsheets."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sa_pipeline.exports.destination import Folder
from sa_pipeline.exports.examples import Example, json_line

LAYOUT = (
    "`SPLIT.csv` has a row for each clip. Its `audio` is a path from this folder. Text that a "
    "spreadsheet would take for a formula has an apostrophe in front."
)
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_FIRST = ("id", "audio", "duration", "voice_id", "text", "text_description")


def write(folder: Folder, split: str, examples: Iterable[Example]) -> None:
    # The header must name every recording's own columns, so the rows wait on disk.
    columns = dict.fromkeys(_FIRST)
    with (folder.scratch / "rows.jsonl").open("w+", encoding="utf-8") as rows:
        for example in examples:
            row = dict(_cells(example.record() | {"audio": example.save_wav(folder)}))
            columns |= dict.fromkeys(row)
            rows.write(json_line(row))
        rows.seek(0)
        write_table(folder.path / f"{split}.csv", list(columns), map(json.loads, rows))


def write_table(path: Path, columns: list[str], rows: Iterable[dict[str, Any]]) -> None:
    # Excel needs the byte order mark to read UTF-8, and the quotes where it splits at `;`.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
        table.writeheader()
        table.writerows(rows)


def _cells(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    del record["words"], record["own_fields"]
    for language, prompts in record.pop("style_prompts").items():
        record |= {f"style_prompt_{language}_{n}": text for n, text in enumerate(prompts, 1)}
    record["classes"] = {k: ["none"] if v == [] else v for k, v in record["classes"].items()}
    for name, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", cell(item)) for key, item in value.items())
        else:
            yield name, cell(value)


def cell(value: Any) -> Any:
    if isinstance(value, list):
        value = ", ".join(value)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
