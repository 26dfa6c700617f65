import pytest

import sa_pipeline
from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.vocabulary import vocabulary_terms
from sa_pipeline.store.registry import Registry
from sa_pipeline_tests import fakes

TERMS = ("Harper Valley", "张晓明", "C++")


@pytest.mark.parametrize("separator", [", ", ";", "，", "； ", "、", " | ", "\r\n"])
def test_terms_are_split_as_people_type_them(separator):
    assert vocabulary_terms(separator.join([*TERMS, "“Harper\xa0 Valley”", ""])) == TERMS


@pytest.mark.parametrize(
    ("typed", "message"),
    [("鑫" * 81, "243 characters.*240"), ("<asr_text>", "not a word"), ("a.txt", "not the file")],
)
def test_what_no_prompt_can_hold_is_refused(typed, message):
    with pytest.raises(UsageError, match=message):
        vocabulary_terms(typed)


def test_it_stays_with_the_recording_until_it_is_dropped(cli, home, tmp_path):
    talk, manifest = fakes.write_tone(tmp_path / "talk.wav"), tmp_path / "list.csv"

    def after(*arguments):
        cli("add", talk, *arguments)
        (registration,) = Registry(home).all()
        return registration.hints.vocabulary

    assert after("--vocabulary", "Harper Valley，张晓明", "--vocabulary", "C++") == TERMS
    assert after() == TERMS
    manifest.write_text('path,热词\ntalk.wav,"Ann\nBo、Cy"\n', encoding="utf-8")
    assert after("--manifest", manifest, "--vocabulary", "Di") == ("Ann", "Bo", "Cy")
    assert after("--forget-options") is None
    sa_pipeline.annotate(talk, vocabulary=list(TERMS), settings=fakes.SETTINGS)
    assert after() == TERMS
    manifest.write_text("path,vocabulary\ntalk.wav,auto\n")
    assert after("--manifest", manifest) is None
