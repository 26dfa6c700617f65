import pytest

from sa_pipeline.config.loading import Choice, shipped_profiles
from sa_pipeline.engine.backends import settings_of
from sa_pipeline.errors import UsageError
from sa_pipeline.stages import SECTIONS


def resolved(*assignments, profile=None):
    result = Choice().changed(profile, assignments).resolve()
    for stage in SECTIONS:
        settings_of(result, stage)
    return result


@pytest.mark.parametrize("name", shipped_profiles())
def test_each_shipped_profile_is_valid(name):
    assert resolved(profile=name).review.max_rounds > 0


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("review.max_round=1", "Did you mean 'review.max_rounds'"),
        ("timelin.model=x", "Did you mean 'timeline.model'"),
        ("max_rounds=1", "Did you mean 'review.max_rounds'"),
        ("review.max_rounds=-1", "review.max_rounds is '-1'"),
        ("review=off", "review is a section"),
        ("timeline.backend=wisper", "Did you mean 'whisper'"),
        ("emotion.model=some/model", "takes no model"),
        ("timeline.options.beam_size=5", "'whisper' has none"),
        ("review.max_rounds", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_says_what_is_right(assignment, message):
    with pytest.raises(UsageError, match=message):
        resolved(assignment)


@pytest.mark.parametrize(
    "contents",
    [
        b"review:\n  max_rounds: 1\n",
        b"\xef\xbb\xbf# mine\r\nreview:\r\n  max_rounds: '1'\r\n",
        b"review.max_rounds: 1\ntimeline:\n",
        b'{"extends": "cpu", "review": {"max_rounds": 1}}',
    ],
)
def test_a_profile_file_need_only_hold_what_differs(tmp_path, contents):
    (tmp_path / "mine.yaml").write_bytes(contents)
    assert resolved(profile=str(tmp_path / "mine.yaml")) == resolved("review.max_rounds=1")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("review:\n  max_ronds: 1\n", "mine.yaml: .*Did you mean 'review.max_rounds'"),
        ("review:\n  max_rounds: 1\nreview:\n  backend: rules\n", "line 3: 'review' appears twice"),
        ("review:\n\tmax_rounds: 1\n", "mine.yaml: cannot be read"),
        ("- cpu\n", "must hold sections"),
    ],
)
def test_a_wrong_profile_file_is_named_with_the_cause(tmp_path, contents, message):
    (tmp_path / "mine.yaml").write_text(contents)
    with pytest.raises(UsageError, match=message):
        resolved(profile=str(tmp_path / "mine.yaml"))


def test_settings_add_up_until_a_profile_is_named():
    choice = Choice().changed(None, ["review.max_rounds=1"]).changed(None, ["seed=3"])
    assert (choice.resolve().review.max_rounds, choice.resolve().seed) == (1, 3)
    assert choice.changed("cpu").resolve() == Choice().resolve()


def test_a_saved_profile_follows_its_file_and_outlives_it(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("seed: 1")
    choice = Choice().changed(str(path))
    path.write_text("seed: 2")
    choice = choice.changed()
    path.unlink()
    assert choice.changed().resolve().seed == 2


def test_transcripts_use_the_timelines_whisper_and_a_new_backend_drops_the_old_model():
    assert (
        settings_of(resolved("timeline.model=a/b", profile="accurate"), "transcript").model == "a/b"
    )
    assert resolved("timeline.backend=my.module:load").timeline.model is None


def test_naming_a_transcript_model_alone_turns_the_second_decoding_on():
    assert settings_of(resolved("transcript.model=a/b"), "transcript").backend == "whisper"
    assert settings_of(resolved(), "transcript").backend == "none"


@pytest.mark.parametrize("profile", shipped_profiles())
def test_every_stage_of_a_shipped_profile_takes_a_model_without_its_backend(profile):
    for stage in SECTIONS:
        chosen = Choice().changed(profile, [f"{stage}.model=a/b"]).resolve()
        assert getattr(chosen, stage).model == "a/b"
