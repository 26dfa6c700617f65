"""Builds talk from the timeline corpus: back-channels, interruptions, false starts, one room.

python -m benchmarks.simulated_talk ../shared/corpus/timeline build/talk --half even --minutes 15
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import fftconvolve, resample_poly

from benchmarks.corpus import MARGIN_MS, Entry, Record, at_level, span_of, spliced, utterances
from benchmarks.false_starts import FalseStart, write_false_starts
from sa_pipeline.audio.clips import MODEL_RATE, Samples

PER_MS = MODEL_RATE // 1000
HOP_MS = 10
FADE_MS = 15
SPEECH_RANGE_DB = 28
"""Sound this far below an utterance's loud frames is outside its reference times."""
LONGEST_UTTERANCE_MS = 10_000

SAME_SPEAKER_GOES_ON = 0.25
INTERRUPTS, ANSWERS_AT_ONCE = 0.3, 0.35
BACK_CHANNEL_OVER_SPEECH, BACK_CHANNEL_IN_PAUSE = 0.3, 0.5
FALSE_START = 0.16


@dataclass(frozen=True)
class Sound:
    """One speaker's samples, of which `lead_ms` come before the speech."""

    speaker: str
    samples: Samples
    lead_ms: int
    speech_ms: int
    text: str | None


class Talk:
    """A conversation as it grows, before the room."""

    def __init__(self, name: str, language: str) -> None:
        self.name, self.language = name, language
        self.samples: Samples = np.zeros(0, np.float32)
        self.reference: list[Record] = []
        self.false_starts: list[FalseStart] = []

    def say(self, sound: Sound, start_ms: int, kind: str) -> int:
        """Returns when the speech ends."""
        first = (start_ms - sound.lead_ms) * PER_MS
        last = first + len(sound.samples)
        self.samples = np.pad(self.samples, (0, max(0, last - len(self.samples))))
        self.samples[first:last] += sound.samples
        times = {"start_time": start_ms, "end_time": start_ms + sound.speech_ms}
        said = {"language": self.language, "text": sound.text, "kind": kind}
        self.reference.append({"speaker_id": sound.speaker, **times, **said})
        return times["end_time"]

    def silent_from(self, speaker: str) -> int:
        own = (each["end_time"] for each in self.reference if each["speaker_id"] == speaker)
        return max(own, default=0)


def levels_db(samples: Samples) -> Samples:
    hop = HOP_MS * PER_MS
    power = samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1)
    return 10 * np.log10(np.convolve(power, np.ones(3) / 3, mode="same") + 1e-10)


def tightened(speaker: str, samples: Samples, text: str | None) -> Sound:
    levels = levels_db(samples)
    loud = np.flatnonzero(levels > np.quantile(levels, 0.9) - SPEECH_RANGE_DB)
    start, end = int(loud[0]) * HOP_MS, (int(loud[-1]) + 1) * HOP_MS
    lead = min(start, MARGIN_MS)
    kept = samples[(start - lead) * PER_MS : (end + MARGIN_MS) * PER_MS].copy()
    fade = np.linspace(0, 1, FADE_MS * PER_MS, dtype=np.float32)
    kept[: len(fade)] *= fade
    kept[-len(fade) :] *= fade[::-1]
    return Sound(speaker, kept, lead, end - start, text)


def opening(sound: Sound, shortest_ms: int, longest_ms: int) -> Sound:
    """Up to the deepest dip in that range. The corpus has no word times, so it has no text."""
    first, last = ((sound.lead_ms + ms) // HOP_MS for ms in (shortest_ms, longest_ms))
    cut = first + int(levels_db(sound.samples)[first:last].argmin())
    return tightened(sound.speaker, sound.samples[: (cut + 1) * HOP_MS * PER_MS], None)


def said_again(sound: Sound, random: np.random.Generator) -> Sound:
    """A little faster or slower, since nobody repeats themselves sample for sample."""
    samples = resample_poly(sound.samples, random.choice([97, 98, 102, 103]), 100)
    return tightened(sound.speaker, samples.astype(np.float32), sound.text)


def sentences_of(entry: Entry, shunned: set[str]) -> list[Sound]:
    """Those that no other voice touches."""
    spans = [span_of(record) for record in entry.records()]

    def is_alone(record: Record) -> bool:
        start, end = record["start_time"] - MARGIN_MS, record["end_time"] + MARGIN_MS
        return sum(other.start < end and start < other.end for other in spans) == 1

    return [
        tightened(record["speaker_id"], samples, record["text"])
        for record, samples in utterances(entry)
        if is_alone(record)
        and record["text"] not in shunned
        and span_of(record).duration <= LONGEST_UTTERANCE_MS
    ]


def script(sentences: Sequence[Sound], seconds: int, random: np.random.Generator) -> list[Sound]:
    """In speaking order, none twice. Short sentences are preferred, as talk has short turns."""
    waiting, total_ms = defaultdict(list), 0
    for sound in sorted(sentences, key=lambda each: each.speech_ms * random.uniform(0.4, 1.6)):
        if total_ms < seconds * 900:
            waiting[sound.speaker].append(sound)
            total_ms += sound.speech_ms
    order: list[Sound] = []
    while left := [speaker for speaker, own in waiting.items() if own]:
        others = [speaker for speaker in left if not order or speaker != order[-1].speaker]
        if order and order[-1].speaker in left and random.random() < SAME_SPEAKER_GOES_ON:
            others = []
        choices = others or [order[-1].speaker]
        weights = np.array([len(waiting[speaker]) for speaker in choices])
        own = waiting[choices[random.choice(len(choices), p=weights / weights.sum())]]
        order.append(own.pop(random.integers(len(own))))
    return order


def converse(talk: Talk, order: Sequence[Sound], random: np.random.Generator) -> None:
    def between(least: int, most: int) -> int:
        return int(random.integers(least, most))

    def back_channel(to: str, start_ms: int) -> int:
        others = [
            sound
            for sound in order
            if sound.speaker != to and talk.silent_from(sound.speaker) + 200 < start_ms
        ]
        if not others:
            return start_ms
        bit = opening(others[between(0, len(others))], 300, 650)
        softer = bit.samples * np.float32(10 ** (random.uniform(-6, 0) / 20))
        return talk.say(replace(bit, samples=softer), start_ms, "back_channel")

    end, previous = 0, None
    for sound in order:
        chance = random.random()
        if previous is None:
            start = 400
        elif previous.speaker == sound.speaker:
            if chance < BACK_CHANNEL_IN_PAUSE:
                end = back_channel(sound.speaker, end + between(20, 200))
            start = end + between(120, 500)
        elif chance < INTERRUPTS:
            start = end - min(between(300, 1100), previous.speech_ms // 2, sound.speech_ms // 2)
        elif chance < INTERRUPTS + ANSWERS_AT_ONCE:
            start = end + between(0, 150)
        else:
            start = end + between(150, 600)
        start = max(start, talk.silent_from(sound.speaker) + 120)

        if sound.speech_ms > 2000 and random.random() < FALSE_START:
            broken_off = talk.say(
                said_again(opening(sound, 600, 1300), random), start, "false_start"
            )
            restart = broken_off + (between(20, 80) if random.random() < 0.5 else between(150, 450))
            talk.false_starts.append(
                FalseStart(talk.name, start, broken_off, restart, sound.text or "")
            )
            start = restart
        end, previous = talk.say(sound, start, "sentence"), sound
        if sound.speech_ms > 2000 and random.random() < BACK_CHANNEL_OVER_SPEECH:
            back_channel(sound.speaker, between(start + 500, end - 700))


def in_one_room(samples: Samples, random: np.random.Generator) -> Samples:
    """One impulse response and one noise floor, which covers each source's own."""
    reverberation_s = random.uniform(0.2, 0.4)
    times = np.arange(round(reverberation_s * MODEL_RATE)) / MODEL_RATE
    response = random.standard_normal(len(times)) * 10 ** (-3 * times / reverberation_s)
    response[: 3 * PER_MS] = 0
    response *= 10 ** (-random.uniform(8, 14) / 20) / np.linalg.norm(response)
    response[0] = 1
    heard = at_level(fftconvolve(samples, response).astype(np.float32))
    spectrum = np.fft.rfft(random.standard_normal(len(heard)))
    pink = spectrum / np.sqrt(np.maximum(np.fft.rfftfreq(len(heard), 1 / MODEL_RATE), 100))
    noise = np.fft.irfft(pink, len(heard)).astype(np.float32)
    return heard + at_level(noise, -random.uniform(28, 35))


def talks(corpus: Path, half: str, language: str, seconds: int, seed: int) -> Iterator[Talk]:
    """Without end. Each is cast from one recording, since speaker ids hold only within one."""
    entries = [entry for entry in spliced(corpus) if entry.language == language]
    # Sentences recur between recordings, and what is held out must not be tuned on.
    held_out = {r["text"] for entry in entries if entry.half == "even" for r in entry.records()}
    sources = [
        sentences_of(entry, held_out if half == "odd" else set())
        for entry in entries
        if entry.half == half and entry.condition in ("clean", "overlap")
    ]
    sources = [own for own in sources if len({sound.speaker for sound in own}) > 1]
    if not sources:
        raise SystemExit(f"{corpus} has no clean {half} recording of two {language} speakers")
    sources.sort(key=len, reverse=True)
    for index in count():
        random = np.random.default_rng([seed, index])
        talk = Talk(f"{language}_talk_{half}_{index + 1:02d}", language)
        converse(talk, script(sources[index % len(sources)], seconds, random), random)
        talk.samples = in_one_room(talk.samples, random)
        yield talk


def main(
    corpus: Path, out: Path, half: str, language: str, minutes: float, seconds: int, seed: int
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    written_s = 0.0
    for talk in talks(corpus, half, language, seconds, seed):
        soundfile.write(out / f"{talk.name}.flac", talk.samples, MODEL_RATE)
        records = sorted(talk.reference, key=span_of)
        lines = ",\n".join(json.dumps(record, ensure_ascii=False) for record in records)
        (out / f"{talk.name}.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")
        write_false_starts(out / talk.name, talk.false_starts)
        length_s = len(talk.samples) / MODEL_RATE
        kinds = [record["kind"] for record in records]
        print(
            f"{talk.name}: {length_s:.0f} s, {len({r['speaker_id'] for r in records})} speakers, "
            + ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds)))
        )
        written_s += length_s
        if written_s >= minutes * 60 - seconds / 2:
            break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--half", choices=("odd", "even"), default="odd", help="tune on odd only")
    parser.add_argument("--language", choices=("zh", "en"), default="zh")
    parser.add_argument("--minutes", type=float, default=3, help="in all")
    parser.add_argument("--seconds", type=int, default=90, help="of one conversation, at most")
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
