"""The fields and classes, with their words, so that the page keeps no copy of them."""

from typing import Any, get_args

from sa_pipeline.config.wording import load_wording
from sa_pipeline.schema.fields import EMOTIONS, FIELDS, LabelLanguage
from sa_pipeline.web.rows import JUDGED_FIELDS
from sa_pipeline.web.search import FACETS, MEASURES
from sa_pipeline.web.sound import PEAK_MS, TILE_MS


def vocabulary() -> dict[str, Any]:
    return {
        "fields": {
            name: {"group": field.group, "classes": field.classes, "is_list": field.is_list}
            for name, field in FIELDS.items()
        },
        "graded_emotions": EMOTIONS,
        "judged": JUDGED_FIELDS,
        "facets": FACETS,
        "measures": list(MEASURES),
        "peaks": {"tile_ms": TILE_MS, "peak_ms": PEAK_MS},
        "words": {language: _class_words(language) for language in get_args(LabelLanguage)},
    }


def _class_words(language: LabelLanguage) -> dict[str, dict[str, str]]:
    wording = load_wording(language)
    return {"intensity": wording.intensities} | {
        field: {name: words.label for name, words in classes.items()}
        for field, classes in (wording.classes | wording.traits).items()
    }
