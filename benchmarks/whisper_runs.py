"""Benchmarks that run the timeline on a recording or two.

python -m benchmarks.whisper_runs ../shared/corpus TRIAL... [--model NAME]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from rapidfuzz.distance import Levenshtein

from benchmarks.corpus import (
    Entry,
    Record,
    at_level,
    read,
    span_of,
    spliced,
    training_clips,
    two_languages,
)
from sa_pipeline.audio.clips import MODEL_RATE, Audio, Clip, Samples
from sa_pipeline.config.loading import Choice
from sa_pipeline.config.profile import StageSettings, TimelineSettings
from sa_pipeline.engine.backends import settings_of
from sa_pipeline.evaluation.normalise import normalise
from sa_pipeline.models import segmentation, voice_encoder
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser
from sa_pipeline.schema.speech import Hints, Segment
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.stages.enhanced_audio.enhancement import enhance
from sa_pipeline.stages.priors.prosody import measure_statistics
from sa_pipeline.stages.timelines import whisper as whisper_timeline
from sa_pipeline.stages.timelines.timeline import build_timeline

SHORT_MANDARIN = "zh_03"
MUSIC_BELOW_DB = 10
MINUTE = 60 * MODEL_RATE
SEMITONE = 2 ** (1 / 12)


@dataclass
class Bench:
    corpus: Path
    folder: Path
    model: str

    def __post_init__(self) -> None:
        settings, runtime = TimelineSettings(backend="whisper", model=self.model), Runtime("cpu")
        self._backend = whisper_timeline.load(settings, runtime)
        self._embedder = voice_encoder.load(StageSettings(backend="ge2e"), runtime)
        segmenting = settings_of(Choice().resolve(), "segmentation")
        self._segmenter = segmentation.load(segmenting, runtime)

    def entry(self, name: str) -> Entry:
        return next(entry for entry in spliced(self.corpus / "timeline") if entry.name == name)

    def sounds(self, dataset: str, samples: int) -> Samples:
        """Clips from all over the data set, end to end, without the one song that has words."""
        paths = training_clips(self.corpus / "attributes", dataset=[dataset])
        paths = [path for path in paths if "fishin" not in path.name]
        order = np.random.default_rng(0).permutation(len(paths))[:16]
        return np.resize(np.concatenate([at_level(read(paths[i])) for i in order]), samples)

    def hear(self, samples: Samples) -> tuple[list[Segment], Audio]:
        """The segments and the enhanced audio."""
        soundfile.write(self.folder / "a.wav", samples, MODEL_RATE, "FLOAT")
        original, started = Audio.open(self.folder / "a.wav"), time.process_time()
        enhance(original, SpectralDenoiser(), self.folder / "b.flac")
        enhanced = Audio.open(self.folder / "b.flac")
        source = TimelineInput(
            original, enhanced, Hints(), lambda: self._embedder, lambda: self._segmenter
        )
        segments = build_timeline("a", source, lambda: self._backend)
        cost = (time.process_time() - started) * 1000 / original.duration_ms
        print(f"  {len(segments)} segments, {cost:.2f} CPU seconds an audio second")
        return segments, enhanced


def cer(reference: Sequence[Record], segments: Sequence[Segment], language: str) -> str:
    expected, found = (
        "".join(normalise(text, language) for text in texts).replace(" ", "")
        for texts in ([record["text"] for record in reference], [s.text for s in segments])
    )
    errors = Levenshtein.distance(expected, found)
    return f"CER {errors / len(expected):.1%} ({errors} of {len(expected)})"


def mandarin(bench: Bench) -> None:
    entry = bench.entry(SHORT_MANDARIN)
    print(f"  {cer(entry.records(), bench.hear(read(entry.audio))[0], 'zh')}")


def music(bench: Bench) -> None:
    entry = bench.entry(SHORT_MANDARIN)
    speech, reference = read(entry.audio), entry.records()
    spans = list(map(span_of, reference))
    spoken = np.concatenate([speech[start * 16 : end * 16] for start, end in spans])
    tune = bench.sounds("music", len(speech))
    tune *= spoken.std() / tune.std() * 10 ** (-MUSIC_BELOW_DB / 20)
    pitches = []
    for name, samples in ("clean", speech), ("with music", speech + tune):
        segments, enhanced = bench.hear(samples)
        print(f"  {name}: {cer(reference, segments, 'zh')}")
        clips = [Clip(enhanced, *span) for span in spans]
        pitches.append([measure_statistics(clip, None, None).pitch_hz or np.nan for clip in clips])
    moved = np.abs(np.log(np.divide(*pitches)) / np.log(SEMITONE))
    print(
        f"  pitch: {(moved <= 1).sum()} of {len(moved)} utterances within a semitone; "
        f"median {np.nanmedian(moved):.2f}, at most {np.nanmax(moved):.2f} semitones"
    )


def no_speech(bench: Bench) -> None:
    for dataset in ("music", "esc-10"):
        segments, _ = bench.hear(bench.sounds(dataset, MINUTE))
        print(f"  {dataset}: {[segment.text for segment in segments]}")


def mixed(bench: Bench) -> None:
    samples, reference = two_languages(bench.corpus / "timeline", seconds=90)
    segments, _ = bench.hear(samples)
    right = 0
    for segment in segments:
        span = Span(segment.start_time, segment.end_time)
        said = max(reference, key=lambda r: span.shared_with(span_of(r)))
        right += said["language"] == segment.language
        print(f"  {segment.speaker_id} {segment.language} {segment.text} | {said['text']}")
    print(f"  {len(reference)} utterances; language right in {right} of {len(segments)} segments")
    for language in ("zh", "en"):
        expected = [record for record in reference if record["language"] == language]
        found = [segment for segment in segments if segment.language == language]
        print(f"  {language}: {cer(expected, found, language)}")


TRIALS: dict[str, Callable[[Bench], None]] = {
    trial.__name__: trial for trial in (mandarin, music, no_speech, mixed)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("trials", nargs="+", choices=TRIALS)
    parser.add_argument("--model", default="openai/whisper-small")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        shared = Bench(arguments.corpus, Path(scratch), arguments.model)
        for name in arguments.trials:
            print(name)
            TRIALS[name](shared)
