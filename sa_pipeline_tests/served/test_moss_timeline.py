"""The timeline against the test server, on real speech with the real VAD."""

import re
from itertools import pairwise

import pytest

from sa_pipeline.config.profile import TimelineSettings
from sa_pipeline.errors import ModelError
from sa_pipeline.models import voice_encoder
from sa_pipeline.models.runtime import Runtime
from sa_pipeline.observe import Observation, observing
from sa_pipeline.schema.speech import Hints, Turn
from sa_pipeline.speakers.turns import link_voices
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.protocols import TimelineInput
from sa_pipeline.stages.timelines.moss import timeline as moss_timeline
from sa_pipeline.stages.timelines.moss.coverage import windows
from sa_pipeline.stages.timelines.timeline import build_timeline
from sa_pipeline_tests.served.scenes import conversation
from sa_pipeline_tests.served.server import MOSS
from sa_pipeline_tests.speech import fakes

TURNS = conversation().turns
TEXTS = [turn["text"] for turn in TURNS]
SPEAKERS = [turn["speaker_id"] for turn in TURNS]


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    return fakes.write_audio(tmp_path_factory.mktemp("moss") / "talk.wav", conversation().samples)


@pytest.fixture(scope="module")
def embedder():
    return voice_encoder.load(TimelineSettings(backend="ge2e"), Runtime("cpu"))


@pytest.fixture
def heard():
    with observing(Observation(fakes.RECORDING_ID)) as observation:
        yield observation


@pytest.fixture
def timeline(server, audio, embedder, heard, tmp_path):
    def build(hints=None, **options):
        settings = TimelineSettings(backend="openai", model=MOSS, base_url=server.url, **options)
        backend = moss_timeline.load(settings, Runtime(answers_dir=tmp_path / "answers"))
        return build_timeline(
            fakes.RECORDING_ID,
            TimelineInput(audio, audio, hints or Hints(), lambda: embedder),
            lambda: backend,
        )

    return build


def assert_is_the_conversation(segments):
    assert [segment.text for segment in segments] == TEXTS
    assert [segment.speaker_id for segment in segments] == SPEAKERS
    assert {segment.language for segment in segments} == {"en"}
    for segment, turn in zip(segments, TURNS, strict=True):
        assert segment.start_time == pytest.approx(turn["start_time"], abs=150)
        assert segment.end_time == pytest.approx(turn["end_time"], abs=150)


def test_a_short_recording_is_one_request_with_a_cap_and_no_prompt(timeline, server):
    assert_is_the_conversation(timeline())
    (request,) = server.requests
    assert request.body.keys() == {
        *("model", "temperature", "seed", "max_completion_tokens", "response_format")
    }
    assert request.body["response_format"] == "json"
    assert 15 * 27 < int(request.body["max_completion_tokens"]) < 1000


def test_windows_are_cut_in_silence_and_speakers_linked_by_voice(timeline, server):
    assert_is_the_conversation(timeline(window_s=12))
    spans = sorted(server.script.locate(request.samples) for request in server.requests)
    assert len(spans) >= 3 and all(end - start <= 12_000 for start, end in spans)
    for (_, end), (start, _) in pairwise(spans):
        assert end == start
        assert not any(turn["start_time"] < start < turn["end_time"] for turn in TURNS)


def _looping(lines):
    return lines[0] + "".join(f"[{n}][S02]That is it.[{n + 1}]" for n in range(4, 27))


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(lambda lines: "".join(lines[:3]), id="early stop"),
        pytest.param(lambda lines: "".join(lines[:2]) + lines[2][:30], id="cut off"),
        pytest.param(lambda lines: "".join(lines[:1] + lines[2:]), id="skipped turn"),
        pytest.param(_looping, id="loop of segments"),
        pytest.param(lambda lines: lines[0] + f"[4][S02]{'so yes, ' * 60}[27]", id="loop of words"),
        pytest.param(lambda lines: lines[0] + "[4][S02]Yes.[27]", id="stretched end"),
        pytest.param(lambda lines: lines[0] + "[4][S02]Yes, they are.[900]", id="past the end"),
        pytest.param(lambda lines: "[S01]Good morning![S02]Yes.", id="no times"),
        pytest.param(lambda lines: "", id="nothing"),
        "overflow",
        "drop",
    ],
)
def test_what_a_reply_lacks_is_asked_again(timeline, server, heard, fault):
    server.fail(fault)
    assert_is_the_conversation(timeline())
    assert len(server.requests) > 1 and not heard.warnings


def test_only_the_missing_stretch_is_sent_again(timeline, server):
    server.fail(lambda lines: "".join(lines[:4]))
    timeline()
    start, _ = server.script.locate(server.requests[1].samples)
    assert len(server.requests) == 2 and TURNS[3]["end_time"] <= start < TURNS[4]["start_time"]


def test_a_reply_without_speaker_tags_gets_them_by_voice(timeline, server):
    server.fail(lambda lines: "".join(lines).replace("[S01]", "").replace("[S02]", ""))
    assert_is_the_conversation(timeline())


def test_words_in_silence_are_dropped(timeline, server, heard):
    server.fail(lambda lines: "[0][S03]Thanks.[0.4]" + "".join(lines))
    assert_is_the_conversation(timeline())
    assert heard.counts["lines_dropped"] == 1


def test_a_servers_lower_limit_halves_the_windows(timeline, server):
    server.max_audio_s = 20
    assert_is_the_conversation(timeline())


def test_speech_that_never_gets_words_is_kept_and_reported(timeline, server, heard):
    server.fail(lambda lines: "".join(x for x in lines if "bakery" not in x), always=True)
    segments = timeline()
    assert [segment.text for segment in segments] == [*TEXTS[:4], "", TEXTS[5]]
    assert segments[4].start_time == pytest.approx(TURNS[4]["start_time"], abs=400)
    assert "kept without text" in heard.warnings[0]
    assert ["repetition_penalty" in each.body for each in server.requests] == [False, False, True]


def test_a_server_that_gives_no_words_fails_the_recording_and_leaves_no_answer(timeline, server):
    server.fail(lambda lines: "", always=True)
    with pytest.raises(ModelError, match="no usable transcript"):
        timeline()
    server.heal()
    server.requests.clear()
    assert_is_the_conversation(timeline())
    assert_is_the_conversation(timeline())
    assert len(server.requests) == 1


@pytest.mark.parametrize("window_s", [12, 480])
def test_a_server_of_plain_text_is_refused_with_the_backend_for_it(timeline, server, window_s):
    server.fail(lambda lines: re.sub(r"\[.*?\]", " ", "".join(lines)), always=True)
    with pytest.raises(ModelError, match=r"without times.*transcript\.backend=transcriptions"):
        timeline(window_s=window_s)
    server.heal()
    assert_is_the_conversation(timeline(window_s=window_s))


def test_a_vocabulary_is_sent_as_hotwords(timeline, server):
    timeline(Hints(vocabulary=("Harper Valley", "张晓明")))
    (request,) = server.requests
    assert request.body["hotwords"] == "Harper Valley, 张晓明" and "prompt" not in request.body


def test_the_users_count_of_speakers_holds(timeline):
    assert {segment.speaker_id for segment in timeline(Hints(speakers=1))} == {"spk_01"}
    assert len({segment.speaker_id for segment in timeline(Hints(speakers=3))}) == 3


def test_given_turns_get_only_the_text_that_they_lack(timeline, server):
    given = [Turn(turn["start_time"], turn["end_time"], turn["speaker_id"]) for turn in TURNS]
    given[0] = Turn(600, 3462, "spk_01", TEXTS[0])
    assert_is_the_conversation(timeline(Hints(timeline=tuple(given))))
    assert len(server.requests) == 5


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("明天的会议改到下午了。", "zh"),
        ("I think that we have the time.", "en"),
        ("Ich glaube, wir haben noch genug Zeit.", None),
        ("Creo que no tenemos tiempo para eso.", None),
    ],
)
def test_a_language_is_named_only_where_the_text_shows_it(timeline, server, text, language):
    (segment,) = timeline(Hints(timeline=(Turn(600, 3462, "A", text),)))
    assert (segment.language, server.requests) == (language, [])


@pytest.mark.parametrize("speech", [[(0, 7_200_000)], [], [(0, 999), (7_000_000, 7_100_000)]])
def test_windows_tile_any_audio_within_the_limit(speech):
    parts = windows(Span(0, 7_200_000), fakes.activity_of(7_200_000, speech), 480_000)
    assert [part.start for part in parts] == [0, *(part.end for part in parts[:-1])]
    assert parts[-1].end == 7_200_000
    assert all(100_000 < part.duration <= 480_000 for part in parts)


def test_a_new_voice_is_a_new_speaker_and_one_replys_voices_stay_apart(tmp_path):
    spans = [(n * 10_000, n * 10_000 + 9000, hz) for n, hz in enumerate([200, 300, 400, 200, 200])]
    audio = fakes.tones(tmp_path / "tones.wav", 50_000, spans)
    source = TimelineInput(audio, audio, Hints(), fakes.PitchEmbedder)
    vars(source)["activity"] = fakes.activity_of(50_000, spans)
    voices = [(0, "S01"), (0, "S02"), (1, "S01"), (1, "S02"), (0, "S03")]
    turns = {voice: [Span(*span[:2])] for voice, span in zip(voices, spans, strict=True)}
    low, middle, high, low_again, twin = link_voices(turns, source).values()
    assert len({low, middle, high, twin}) == 4 and low_again in (low, twin)
