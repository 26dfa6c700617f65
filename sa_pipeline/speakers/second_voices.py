"""Where a second speaker surely talks over the main one, and who that is."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sa_pipeline.audio.masks import runs
from sa_pipeline.speakers.clusters import Stretch
from sa_pipeline.speakers.local_voices import WINDOW_MS, LocalVoices, spans_of_frames
from sa_pipeline.speech.activity import Span, frames_of, joined

SOUNDS = 0.5
MIN_SECOND_VOICE_MS = 160
NEAR_STRETCHES = 40


def find_second_voices(
    voices: LocalVoices, stretches: Sequence[Stretch], may_add_a_speaker: bool
) -> Iterator[Stretch]:
    talk: Counter[int] = Counter()
    for span, speaker in stretches:
        talk[speaker] += span.duration
    # For where nobody else has a turn nearby: those who talk most, or one who never has a turn.
    usual = [speaker for speaker, _ in talk.most_common(2)] + [max(talk) + 1] * may_add_a_speaker
    for index, (span, speaker) in enumerate(stretches):
        heard = spans_of_frames(runs(voices.overlap(frames_of(span)) >= SOUNDS), span)
        near = stretches[max(0, index - NEAR_STRETCHES) : index + NEAR_STRETCHES]
        for both in joined(heard, MIN_SECOND_VOICE_MS):
            if both.duration >= MIN_SECOND_VOICE_MS:
                others = [stretch for stretch in near if stretch[1] != speaker]
                likely = [_also_heard(voices, both, others)] if others else usual
                yield from [(both, other) for other in likely if other != speaker][:1]


def _also_heard(voices: LocalVoices, both: Span, others: Sequence[Stretch]) -> int:
    """The speaker whose voice the windows hear in `both` too; failing that, the nearest in time."""

    def gap(stretch: Stretch) -> int:
        return max(stretch[0].start - both.end, both.start - stretch[0].end)

    votes = dict.fromkeys((speaker for _, speaker in sorted(others, key=gap)), 0.0)
    for stretch in others:
        if gap(stretch) < WINDOW_MS:
            votes[stretch[1]] += voices.same_voice(both, stretch[0])
    return max(votes, key=votes.__getitem__)
