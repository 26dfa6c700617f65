"""WebDataset shards, with the keys of Emilia's."""

import io
import json
import tarfile
from collections.abc import Iterable

from sa_pipeline.exports.destination import Folder
from sa_pipeline.exports.examples import Example, json_line
from sa_pipeline.exports.formats.shards import in_shards

LAYOUT = (
    "`SPLIT-000000.tar` and so on hold `ID.wav` and `ID.json` for each clip. In the JSON, `record` "
    "is the whole record, as JSON text."
)
SHARD_BYTES = 1 << 30


def write(folder: Folder, split: str, examples: Iterable[Example]) -> None:
    for number, shard in enumerate(in_shards(examples, SHARD_BYTES)):
        with tarfile.open(folder.path / f"{split}-{number:06d}.tar", "w") as archive:
            for example in shard:
                for suffix, content in (("wav", example.wav.content), ("json", _json(example))):
                    member = tarfile.TarInfo(f"{example.id}.{suffix}")
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))


def _json(example: Example) -> bytes:
    """`datasets` takes the types from the first five samples, so none may be null."""
    sample = {
        "id": example.id,
        "wav": f"{example.id}.wav",
        "text": example.annotation.text,
        "duration": example.wav.duration,
        "speaker": example.voice_id,
        "language": example.annotation.language or "und",
        "text_description": example.description,
        "record": json.dumps(example.record(), ensure_ascii=False),
    }
    return json_line(sample).encode()
