"""Has a speech model that transformers loads hear each segment's clip."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sa_pipeline import observe
from sa_pipeline.audio.clips import Audio
from sa_pipeline.config.profile import StageSettings
from sa_pipeline.config.settings import Settings
from sa_pipeline.errors import RecordingError
from sa_pipeline.inputs.languages import language_code
from sa_pipeline.inputs.text import located
from sa_pipeline.languages import language_for
from sa_pipeline.languages.text import HAN, has_han
from sa_pipeline.models.adapter_setup import read_options
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.speech_model import SpeechModel
from sa_pipeline.schema.speech import Segment
from sa_pipeline.speech.protocols import Correction
from sa_pipeline.stages.transcripts.recognized import corrections_from


class Options(Settings):
    languages: list[str] | str | None = None
    """Those that the model knows, where its files do not say."""


@dataclass(frozen=True)
class TransformersRecognizer:
    model: SpeechModel
    languages: frozenset[str] | None

    def correct(
        self, drafts: Sequence[Segment], original: Audio, vocabulary: Sequence[str]
    ) -> list[Correction | None]:
        lacking = [self._lacking_language(draft) for draft in drafts]
        if drafts and all(lacking):
            raise RecordingError(
                f"{self.model.name} does not know its language, {lacking[0]}: choose another "
                "transcript.model, or correct --language or transcript.options.languages"
            )
        answers: list[str | Correction] = []
        for draft, language in zip(drafts, lacking, strict=True):
            if language:
                answers.append(Correction(None, f"{self.model.name} does not know {language}"))
            else:
                samples = original.read(draft.start_time, draft.end_time, self.model.sample_rate)
                answers.append(self.model.transcribe(samples, draft.language, vocabulary))
            observe.progress(len(answers), len(drafts))
        return corrections_from(drafts, answers, self.model.name, vocabulary)

    def check(self) -> str:
        tone = (np.sin(np.arange(self.model.sample_rate) / 10) / 10).astype(np.float32)
        self.model.transcribe(tone, None, ())
        known = sorted(self.languages or ())
        if not known:
            return "languages not stated: set transcript.options.languages"
        return f"knows {', '.join(known) if len(known) < 6 else f'{len(known)} languages'}"

    def _lacking_language(self, draft: Segment) -> str | None:
        if self.languages is None:
            return None
        if draft.language and draft.language not in self.languages:
            return draft.language
        # An English sentence may hold Chinese words, which would be lost.
        writes_han = any(HAN in language_for(code).script for code in self.languages)
        return "zh" if has_han(draft.text) and not writes_han else None


def load(settings: StageSettings, runtime: Runtime) -> TransformersRecognizer:
    assert settings.model
    given = read_options(Options, "transcript", settings).languages or []
    with located("transcript.options.languages"):
        names = given.strip("[]").split(",") if isinstance(given, str) else given
        languages = frozenset(map(language_code, names))
    model = SpeechModel(settings.model, runtime)
    return TransformersRecognizer(model, languages or model.languages)
