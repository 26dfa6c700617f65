"""Which Whisper hears which language, and what it is told first."""

from collections.abc import Sequence
from dataclasses import dataclass

from sa_pipeline.config.profile import RecognizerSettings
from sa_pipeline.languages.text import CHINESE_LANGUAGES
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.whisper import Whisper, shared_whisper

HESITANT = {
    "zh": "嗯，那个，我我觉得就是，呃，这个 project 还还挺 nice 的啊。",
    "en": (
        "Uh, hello. Um, so I, I was, uh, thinking. Uh, what is it? "
        "Uh, the thing is, um, it's, it's fine."
    ),
}
"""Whisper tidies speech up, unless the text before it was untidy too."""
EITHER_CHINESE = "我唔知係咪咁嘅。我不知道是不是这样的。"
"""After one sentence of each, Whisper writes Cantonese as it is said, and Mandarin too."""
ONLY_CANTONESE = "我唔知係咪咁嘅。佢哋而家喺度食緊嘢，冇咩問題啦。"
"""Where the user names Cantonese: shown Mandarin too, Whisper still translates now and then."""


@dataclass(frozen=True)
class Whispers:
    settings: RecognizerSettings
    runtime: Runtime

    def for_language(self, language: str | None) -> Whisper:
        """Loaded when first asked for. None asks for the one that tells languages apart."""
        return shared_whisper(self._model_for(language), self.runtime)

    def are_one(self, language: str | None, other: str | None) -> bool:
        return self._model_for(language) == self._model_for(other)

    def _model_for(self, language: str | None) -> str | None:
        if language in (None, "yue"):  # the large-v3 models translate Cantonese into Mandarin
            return self.settings.language_model or self.settings.model
        return (language == "zh" and self.settings.mandarin_model) or self.settings.model


def prompts_for(language: str, vocabulary: Sequence[str], is_given: bool = False) -> list[str]:
    """In the order to try them."""
    is_chinese = language in CHINESE_LANGUAGES
    comma, stop = ("、", "。") if is_chinese else (", ", ". ")
    terms = comma.join(vocabulary) + stop if vocabulary else ""
    if language == "yue":
        return [terms + (ONLY_CANTONESE if is_given else EITHER_CHINESE)]
    if language in HESITANT:
        return [terms + HESITANT[language], terms.strip()]
    return [terms.strip()]


def loaded(settings: RecognizerSettings, runtime: Runtime) -> Whispers:
    """With the main model loaded, so that a wrong name fails before any recording does."""
    shared_whisper(settings.model, runtime)
    return Whispers(settings, runtime)
