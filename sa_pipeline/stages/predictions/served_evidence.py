"""Evidence as plain data for a prompt. Ids are left out, since they hold the file's name."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

from sa_pipeline.schema.labels import Label
from sa_pipeline.schema.priors import Pause, SoundEvent

MAX_ITEMS = 12
"""Of a long segment's pauses or events, so that the prompt stays bounded."""
_UNSHOWN = ("segment_id", "speaker_id", "main_speaker_id", "kind")


def plain(value: Any, origin_ms: int) -> Any:
    """Rounded, without what is unknown, and with times in seconds from `origin_ms`."""
    if is_dataclass(value) and not isinstance(value, type):
        shown = {name: getattr(value, name) for name in asdict(value) if name not in _UNSHOWN}
        if isinstance(value, Pause | SoundEvent):
            for edge in ("start", "end"):
                shown[edge] = max(0, shown.pop(f"{edge}_time") - origin_ms) / 1000
        return plain(shown, origin_ms)
    if isinstance(value, Mapping):
        return {key: plain(item, origin_ms) for key, item in value.items() if item is not None}
    if isinstance(value, tuple | list):
        return [plain(item, origin_ms) for item in _strongest(value)]
    return round(value, 2) if isinstance(value, float) else value


def label_data(label: Label) -> dict[str, Any]:
    return {"label": label.value, "classes": label.classes}


def _strongest(items: Iterable[Any]) -> list[Any]:
    return sorted(items, key=lambda item: -getattr(item, "score", 0))[:MAX_ITEMS]
