"""NeMo manifests."""

from collections.abc import Iterable

from sa_pipeline.exports.destination import Folder
from sa_pipeline.exports.examples import Example, json_line

LAYOUT = "`SPLIT_manifest.json` is a NeMo manifest. Its paths are absolute."


def write(folder: Folder, split: str, examples: Iterable[Example]) -> None:
    with (folder.path / f"{split}_manifest.json").open("w", encoding="utf-8") as file:
        for example in examples:
            annotation = example.annotation
            line = {
                "audio_filepath": str(folder.final / example.save_wav(folder)),
                "duration": example.wav.duration,
                "text": annotation.text,
                "normalized_text": annotation.spoken_text,
                "speaker": example.voice_number,
                "lang": annotation.language,
                "id": example.id,
                "voice_id": example.voice_id,
                "text_description": example.description,
                "style_prompts": example.prompts,
                "classes": example.record()["classes"],
                "traits": annotation.traits,
                "metadata": example.metadata or None,
            }
            # NeMo asks whether a key is there, and not whether it is null.
            file.write(json_line({key: value for key, value in line.items() if value is not None}))
