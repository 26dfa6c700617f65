"""JSON Lines: the final records, each with its clip and prompts."""

from collections.abc import Iterable

from sa_pipeline.exports.destination import Folder
from sa_pipeline.exports.examples import Example, json_line

LAYOUT = "`SPLIT.jsonl` has a line for each clip. Its `audio` is a path from this folder."


def write(folder: Folder, split: str, examples: Iterable[Example]) -> None:
    with (folder.path / f"{split}.jsonl").open("w", encoding="utf-8") as file:
        for example in examples:
            start = {"id": example.id, "audio": example.save_wav(folder)}
            file.write(json_line(start | example.record()))
