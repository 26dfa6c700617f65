"""Where corrections land when a new timeline moves the boundaries or renumbers the speakers."""

from dataclasses import replace

import pytest

from sa_pipeline.schema.corrections import Edit, LogEntry
from sa_pipeline.schema.ids import segment_ids_for
from sa_pipeline.schema.speech import Segment, Word
from sa_pipeline.stages.corrections.placement import Placement
from sa_pipeline.stages.corrections.rejections import neighbours_of
from sa_pipeline.stages.corrections.spans import span_of

RECORDING = "talk-0123456789ab"


def timeline(*turns):
    ids = segment_ids_for(RECORDING, [turn[1:3] for turn in turns])
    return [
        Segment(RECORDING, segment_id, *turn, "en", "Words.")
        for segment_id, turn in zip(ids, turns, strict=True)
    ]


OLD = timeline(("A", 0, 4000), ("B", 5000, 9000), ("A", 10_000, 14_000), ("C", 15_000, 19_000))


def logged(*actions, segments=OLD):
    """Each action is (index, field, value), and a fourth item if speaker-wide; or an undo."""
    log = []
    for number, action in enumerate(actions, 1):
        common = {"correction_id": f"x-{number}", "created_at": ""}
        if isinstance(action, int):
            undone = log[action - 1]
            place = {"segment_id": undone.segment_id, "span": undone.span}
            log.append(LogEntry(action="undo", undoes=undone.correction_id, **place, **common))
            continue
        index, field, value, *is_whole = action
        segment, placement = segments[index], Placement(log, segments)
        if field == "speaker_id":
            common["target"] = placement.reference_to(value)
        if (field, value) == ("rejected", "yes"):
            common["neighbours"] = neighbours_of(placement.timeline, segment)
        elif field == "rejected":
            common["lifts"] = tuple(e.correction_id for e in placement.rejections_of(segment))
        if is_whole:
            speaker_id = placement.speaker_of[segment.segment_id]
            common["speaker"] = placement.reference_to(speaker_id)
            common["speaker_spans"] = tuple(map(span_of, placement.segments_of(speaker_id)))
        place = {"segment_id": segment.segment_id, "span": span_of(segment)}
        log.append(LogEntry(action="correct", edits=(Edit(field, value),), **place, **common))
    return log


def landed(log, segments, field=None):
    """The applied values by start time; None stands for an unplaced correction."""
    starts = {segment.segment_id: segment.start_time for segment in segments}
    return {
        starts.get(row.segment_id): row.value
        for row in Placement(log, segments).rows(RECORDING)
        if row.state in ("applied", "unplaced") and field in (None, row.field)
    }


@pytest.mark.parametrize(
    ("new", "label_at", "text_at", "rejection_at"),
    [
        ([("S", 5200, 9100)], [5200], [5200], [5200]),
        ([("S", 5000, 7000), ("S", 7100, 9000)], [5000, 7100], [None], [5000, 7100]),
        ([("S", 5000, 8000), ("T", 8000, 9000)], [5000], [None], [5000, 8000]),
        ([("S", 5000, 10_500)], [5000], [None], [5000]),
        ([("S", 0, 14_000)], [None], [None], [0]),
        ([("S", 0, 14_000), ("T", 6000, 6500)], [None], [None], [0, 6000]),
        ([("S", 5100, 9000), ("T", 6000, 6500)], [5100], [5100], [5100, 6000]),
        ([("S", 20_000, 24_000)], [None], [None], [None]),
        ([], [None], [None], [None]),
    ],
)
def test_each_kind_follows_only_as_far_as_it_stays_true(new, label_at, text_at, rejection_at):
    log = logged((1, "emotion", "sad"), (1, "text", "Right."), (1, "rejected", "yes"))
    found = [list(landed(log, timeline(*new), field)) for field in ("emotion", "text", "rejected")]
    assert found == [label_at, text_at, rejection_at]


def test_with_word_times_a_text_follows_its_words_and_not_the_silence():
    log, words = logged((1, "text", "Right.")), (Word("One", 5100, 6000), Word(" two", 8500, 8900))
    (padded,) = timeline(("S", 4100, 9900))
    assert landed(log, [replace(padded, words=words)]) == {4100: "Right."}
    gained = replace(padded, words=(*words, Word(" three", 9100, 9300)))
    assert landed(log, [gained]) == {None: "Right."}
    cut, following = timeline(("S", 5000, 8600), ("T", 8600, 12_000))
    lost = [replace(cut, words=words[:1]), replace(following, words=words[1:])]
    assert landed(log, lost) == {None: "Right."}
    assert landed(log, [replace(lost[0], end_time=7100)]) == {None: "Right."}


def test_a_correction_keeps_to_its_channel():
    own, other = (replace(each, channel=n) for n, each in enumerate(timeline(*[("A", 0, 900)] * 2)))
    log = logged((0, "emotion", "sad"), segments=[own])
    moved = [replace(each, start_time=10 + each.channel) for each in (other, own)]
    assert landed(log, moved) == {10: "sad"}


RENUMBERED = timeline(
    ("C", 90, 4000), ("A", 5090, 9000), ("C", 10_090, 14_000), ("B", 15_090, 19_000)
)


def test_speakers_are_known_by_where_they_spoke_and_not_by_their_numbers():
    assert landed(logged((2, "speaker_id", "B")), RENUMBERED) == {10_090: "A"}
    assert landed(logged((3, "speaker_id", "A", "whole")), RENUMBERED) == {15_090: "C"}
    named = landed(logged((0, "speaker_name", "Host", "whole")), RENUMBERED)
    assert named == {90: "Host", 10_090: "Host"}


@pytest.mark.parametrize(
    ("speakers", "trait_at", "name_at"), [("AAAB", [0, 10_000], [None]), ("ABCD", [None], [None])]
)
def test_nothing_spreads_to_another_voice_that_a_new_timeline_joins(speakers, trait_at, name_at):
    new = [replace(old, speaker_id=name) for old, name in zip(OLD, speakers, strict=True)]
    log = logged((0, "gender", "male", "whole"), (0, "speaker_name", "Host", "whole"))
    assert list(landed(log, new, "gender")) == trait_at
    assert list(landed(log, new, "speaker_name")) == name_at


def test_where_two_talk_at_once_a_correction_keeps_to_its_speaker_or_is_unplaced():
    old = timeline(("A", 0, 4000), ("B", 200, 3900))
    log = logged((1, "text", "B's"), segments=old)
    renamed = [replace(each, segment_id=f"other{each.segment_id[4:]}") for each in old]
    assert landed(log, renamed) == {200: "B's"}
    assert landed(log, timeline(("A", 0, 4000), ("B", 200, 3910))) == {None: "B's"}
    assert landed(log, timeline(("A", 0, 6000), ("B", 200, 3910))) == {200: "B's"}


def test_a_lifted_rejection_does_not_come_back_on_a_longer_segment():
    log = logged((1, "rejected", "yes"), (1, "rejected", "no"))
    assert landed(log, timeline(("S", 0, 14_000))) == {None: "no"}


def rejected(log, segments):
    return [start for start, value in landed(log, segments).items() if value == "yes"]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([("A", 5000, 12_000)], [5000]),
        ([("A", 0, 7800), ("B", 7800, 20_000)], [0, 7800]),
        ([("A", 0, 7960), ("A", 7960, 20_000)], [0]),
        ([("A", 0, 8000), ("A", 5000, 12_000)], [0, 5000]),
    ],
)
def test_whatever_holds_more_of_a_rejected_span_than_padding_is_rejected(new, expected):
    log = logged((0, "rejected", "yes"), segments=timeline(("A", 0, 8000), ("A", 8000, 20_000)))
    assert rejected(log, timeline(*new)) == expected


@pytest.mark.parametrize(
    ("start", "first_word", "expected"),
    [(7820, (8020, 8300), [None]), (7920, (7920, 8040), [7920]), (7700, (8020, 8300), [7700])],
)
def test_word_times_tell_padding_from_rejected_speech(start, first_word, expected):
    log = logged((0, "rejected", "yes"), segments=timeline(("A", 0, 8000)))
    (segment,) = timeline(("A", start, 12_000))
    assert rejected(log, [replace(segment, words=(Word("So", *first_word),))]) == expected


def test_a_rejection_spares_those_that_overlapped_it_for_as_long_as_they_stay_apart():
    old = timeline(("A", 0, 5300), ("A", 5000, 9000), ("B", 5000, 9000), ("C", 6000, 14_000))
    log = logged((1, "rejected", "yes"), segments=old)
    for entry in (log[0], replace(log[0], neighbours=None)):
        assert [row.segment_id for row in Placement([entry], old).rows("")] == [old[1].segment_id]
    shifted = timeline(("A", 0, 5320), ("A", 5010, 9000), ("C", 5980, 14_000))
    assert rejected(log, shifted) == [5010]
    assert rejected(log, timeline(("A", 0, 5600), ("A", 5010, 9000))) == [0, 5010]
    assert rejected(log, timeline(("C", 6000, 14_000))) == [6000]


def test_a_rejection_keeps_to_its_channel_until_the_channels_are_mixed():
    turns = timeline(("A", 0, 8000), ("B", 5000, 12_000))
    apart = [replace(each, channel=n) for n, each in enumerate(turns)]
    log = logged((0, "rejected", "yes"), segments=apart)
    assert (rejected(log, apart), rejected(log, turns)) == ([0], [0, 5000])


def test_restoring_a_segment_frees_only_the_audio_that_it_held():
    later = timeline(("A", 5000, 12_000))
    (rejection,) = logged((0, "rejected", "yes"), segments=timeline(("A", 0, 8000)))
    (restoration,) = logged((0, "rejected", "no"), segments=later)
    log = [rejection, replace(restoration, correction_id="x-2", lifts=("x-1",))]
    assert rejected(log, later) == rejected(log, timeline(("A", 4970, 12_000))) == []
    assert rejected(log, timeline(("A", 3000, 12_000))) == [3000]


def test_restoring_a_neighbour_lifts_no_rejection_but_its_own():
    old = timeline(("A", 0, 9000), ("B", 4000, 5000))
    actions = (1, "rejected", "yes"), (0, "rejected", "yes"), (0, "rejected", "no")
    log = logged(*actions, segments=old)
    assert (rejected(log, old), rejected(log, old[:1])) == ([4000], [0])


def test_what_holds_for_a_speaker_follows_reassignments_and_merges():
    trait = (0, "gender", "male", "whole")
    moved = logged(trait, (2, "speaker_id", "B"), (3, "speaker_id", "A"))
    assert landed(moved, OLD, "gender") == {0: "male", 15_000: "male"}
    names = (1, "speaker_name", "Guest", "whole"), (0, "speaker_name", "Who?", "whole")
    merged = logged(trait, *names, (0, "speaker_id", "B", "whole"))
    assert landed(merged, OLD, "speaker_name") == dict.fromkeys((0, 5000, 10_000), "Guest")
    assert landed(merged, OLD, "gender") == dict.fromkeys((0, 5000, 10_000), "male")


def test_an_undo_brings_back_the_one_before_and_disturbs_no_later_one():
    log = logged((0, "text", "First"), (0, "text", "Second"), (0, "text", "Third"), 3)
    states = [row.state for row in Placement(log, OLD).rows(RECORDING)]
    assert states == ["replaced", "applied", "undone"]
    log = logged((0, "speaker_id", "guest"), (1, "speaker_id", "guest"), 1)
    assert landed(log, OLD) == {5000: "guest"}


def test_an_added_speaker_is_not_taken_for_a_new_timelines_namesake():
    new = [*OLD[:3], replace(OLD[3], speaker_id="D")]
    assert landed(logged((0, "speaker_id", "D")), new) == {0: "D_added"}
