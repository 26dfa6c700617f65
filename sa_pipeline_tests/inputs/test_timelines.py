import json
from pathlib import Path

import pytest

from sa_pipeline.errors import UsageError
from sa_pipeline.inputs.json_timelines import read_json
from sa_pipeline.inputs.timelines import read_timeline
from sa_pipeline.schema.speech import Turn, Word
from sa_pipeline_tests.shared import CORPUS, needs_corpus

CUE = "1\n00:00:01,000 --> 00:00:02,500\nHello\n\n"
RTTM = "SPEAKER {} 1 {} <NA> <NA> {} <NA> <NA>\n"


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def spans(*pairs, keys=("start_time", "end_time"), **others):
    return [dict(zip(keys, pair, strict=True), **others) for pair in pairs]


def test_json_keeps_its_order_and_sets_other_keys_aside(write):
    others = {"gender": "女声", "measures": {"snr_db": 31.0}, "text_confidence": 0.4}
    file = write(
        "a.JSON",
        [
            {"speaker_id": "甲", "start_time": 5390, "end_time": 8470, "text": "好。", **others},
            {"Speaker ID": 0, "startTime": "100", "end_time": 5400.0, "language": "ZH", "text": ""},
        ],
    )
    assert read_timeline(file) == (Turn(5390, 8470, "甲", "好。"), Turn(100, 5400, "0", None, "zh"))
    assert [record.extra for record in read_json(file)] == [others, {}]


def test_whisperx_words_join_into_the_text(write):
    words = [
        {"word": "In", "start": 0.5, "end": 0.7},
        {"word": "1999"},
        {"word": "we", "start": 1.5, "end": 2.1},
    ]
    segments = [
        {"start": 0.5, "end": 2.0005, "text": " In 1999, we.", "speaker": "S0", "words": words},
        {"start": 3, "end": 4, "text": "Edited since.", "words": words},
    ]
    timed = (Word("In", 500, 700), Word(" 1999,", 700, 1500), Word(" we.", 1500, 2001))
    assert read_timeline(write("a.json", {"segments": segments, "language": "en"})) == (
        Turn(500, 2001, "S0", "In 1999, we.", "en", words=timed),
        Turn(3000, 4000, None, "Edited since.", "en"),
    )


@pytest.mark.parametrize(
    "keys",
    [
        ("spk", "transcript", "lang"),
        ("Speaker Name", "Transcription", "language_code"),
        ("spkId", "sentence", "Language"),
        ("speaker_label", "words", "language"),
        ("说话人", "文本", "语言"),
    ],
)
def test_json_keys_go_by_many_names(keys, write, caplog):
    file = write("a.json", spans((0, 900), **dict(zip(keys, (0, "Hi.", "en"), strict=True))))
    assert read_timeline(file) == (Turn(0, 900, "0", "Hi.", "en"),)
    assert not caplog.text


def test_our_own_keys_come_first_and_a_placeholder_is_no_language(write):
    others = {"content": "news", "speaker_name": "Ann", "caption": "A woman.", "language": "TBD"}
    file = write("a.json", spans((0, 900), **others, text="Hi.", speaker_id="s1"))
    assert read_timeline(file) == (Turn(0, 900, "s1", "Hi."),)


def test_whispers_own_keys_raise_no_note_and_its_colours_are_not_text(write, caplog):
    others = {"id": 0, "seek": 0, "tokens": [1], "words": [], "text": "\x1b[32mHi\xa0you\x1b[0m\0"}
    file = write("a.json", spans((0, 0.9), keys=("start", "end"), **others))
    assert read_timeline(file) == (Turn(0, 900, text="Hi you"),)
    assert not caplog.text


def test_keys_that_may_hold_what_is_missing_are_named(write, caplog):
    file = write("a.json", spans((0, 900), spk="A", said="Hi.", gender="male", score=0.5))
    assert read_timeline(file) == (Turn(0, 900, "A"),)
    assert "a.json has no text, which the models will find. Its keys 'said' are" in caplog.text


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        *(("my_talk", "My Talk.wav"), ("my-talk.flac", "my_talk.wav"), ("D:\\in\\a.wav", "a.wav")),
        *(("ES2002a", "ES2002a.Mix-Headset.wav"), ("waveform", "a.wav"), ("<NA>", "a.wav")),
        *(("hui_yi-0123456789ab", "hui yi.wav"), ("meeting", "reference.rttm")),
    ],
)
def test_an_rttm_may_spell_its_one_recording_another_way(name, recording, write):
    file = write("x.rttm", RTTM.format(name, "0 1", "A"))
    assert read_timeline(file, Path(recording)) == (Turn(0, 1000, "A"),)


@pytest.mark.parametrize("name", ["other", "call", "call.1", "call.22", "other-0123456789ab"])
def test_an_rttm_of_another_recording_is_refused(name, write):
    file = write("call.2.rttm", RTTM.format(name, "0 1", "A"))
    with pytest.raises(UsageError, match=f"call.2.rttm: .* '{name}', not of call.2.wav"):
        read_timeline(file, Path("call.2.wav"))


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.srt", CUE + "2\n00:00:03,000 --> 00:00:03,000\nOh", "cue 2"),
        ("a.vtt", "WEBVTT\n\n00:00.000 --> 00:00.000\nOh\n\n00:01.000 --> 00:02.500\nHi", "cue 1"),
        ("a.json", spans((1000, 2500), (3000, 3000), (4000, 4000)), "records 2, 3"),
        ("a.rttm", RTTM.format("a", "1 1.5", "A") + RTTM.format("a", "3 0.000", "B"), "line 2"),
    ],
)
def test_a_turn_of_no_length_is_left_out_and_named(name, content, place, write, caplog):
    [turn] = read_timeline(write(name, content))
    assert (turn.start_time, turn.end_time) == (1000, 2500)
    assert f"{name}: left out for having no length: {place}" in caplog.text


@pytest.mark.parametrize(
    "cues",
    [
        "1\n{}\nOne\n\nmore\n\n2\n{}\nTwo\n \n\n42\n",
        "1\n\n{}\n\nOne\n\nmore\n\n\n2\n\n{}\n\nTwo\n\n42\n\n",
        "1\n{}\nOne\n\nmore\n2\n{}\nTwo\n42",
    ],
)
def test_an_empty_line_in_a_cue_drops_nothing(cues, write):
    text = cues.format("00:00:01.000 --> 00:00:02.000", "00:00:03.000 --> 00:00:04.000")
    turns = (Turn(1000, 2000, text="One more"), Turn(3000, 4000, text="Two 42"))
    assert read_timeline(write("a.vtt", f"WEBVTT\n\n{text}")) == turns
    assert read_timeline(write("a.srt", text.replace(".", ","))) == turns


def test_comments_and_identifiers_are_not_text(write):
    vtt = (
        "WEBVTT\n\nSTYLE\n::cue {}\n\n00:01.000 --> 00:02.000\nOne\n\n42\n\n"
        "00:03.000 --> 00:04.000\nTwo\n\nNOTE check\n\nthis\n\nend\n00:05.000 --> 00:06.000\nBye"
    )
    assert [turn.text for turn in read_timeline(write("a.vtt", vtt))] == ["One 42", "Two", "Bye"]


def test_odd_but_true_milliseconds_are_taken(write):
    assert len(read_timeline(write("a.json", spans((0, 20), (100.5, 3000.25))))) == 2
    assert (
        read_timeline(write("a.json", spans((0, 20), keys=("start_ms", "end_ms"))))[0].end_time
        == 20
    )
    assert read_timeline(write("a.json", [])) == ()


def test_rttm_times_are_exact_and_recordings_are_picked_by_name(write):
    lines = RTTM.format("my_talk", "0.1 0.2", "甲") + "\n;; note\nSPKR-INFO b 1\n"
    assert read_timeline(write("a.rttm", lines)) == (Turn(100, 300, "甲"),)

    both = write("a.rttm", lines + "SPEAKER\tb\t1\t1.005\t1\t<NA>\t<NA>\t<NA>\r\n")
    assert read_timeline(both, Path("My Talk.wav")) == (Turn(100, 300, "甲"),)
    assert read_timeline(both, Path("b.wav")) == (Turn(1005, 2005),)
    with pytest.raises(UsageError, match="none named 'c'"):
        read_timeline(both, Path("c.wav"))


@pytest.mark.parametrize(
    ("content", "speaker", "text"),
    [
        ('{\\an8}<font color="red"><i>Hello</i></font>\r\nthere', None, "Hello there"),
        ("明天的会议\r\n改到<停顿>下午", None, "明天的会议改到<停顿>下午"),
        ("1 < 2 &amp; R&para &lt;i&gt;", None, "1 < 2 & R&para <i>"),
        ("<v.loud Ann Lee>Hi <00:00:01.500><c.red>you</c></v>", "Ann Lee", "Hi you"),
        ("<ruby>汉<rt>hàn</rt></ruby>字", None, "汉字"),
        ("[SPEAKER_01]: Yes.", "SPEAKER_01", "Yes."),
    ],
)
def test_subtitles_lose_their_markup(content, speaker, text, write):
    srt = write("a.srt", f"\ufeff\r\n1\r\n01:00:01,000 --> 01:00:02,500\r\n{content}\r\n")
    vtt = write("a.vtt", f"WEBVTT\n\nNOTE x\n\n1:00:01.000 --> 1:00:02.500 align:start\n{content}")
    assert read_timeline(srt) == read_timeline(vtt) == (Turn(3_601_000, 3_602_500, speaker, text),)


def test_no_cue_is_lost_for_want_of_an_empty_line(write):
    srt = "1\n00:00:01,000 --> 00:00:02,000\nOne\n2\n00:00:03,000 --> 00:00:04,000\nTwo"
    vtt = "WEBVTT\n\n00:01.000 --> 00:02.000\nOne\n00:03.000 --> 00:04.000\nTwo"
    turns = (Turn(1000, 2000, text="One"), Turn(3000, 4000, text="Two"))
    assert read_timeline(write("a.srt", srt)) == read_timeline(write("a.vtt", vtt)) == turns


ROLLING = "WEBVTT\n\n" + "".join(
    f"00:0{n}.000 --> 00:0{n + 1}.000\nline {n}\nline {n + 1}\n\n" for n in range(4)
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", spans((0.5, 3.2)), "look like seconds"),
        ("a.json", spans((1.1, 1.4)), "look like seconds"),
        ("a.json", spans((0, 4), (5, 9), (10, 400)), "look like seconds"),
        ("a.json", spans((0.5, 300.2)), "look like seconds"),
        ("a.json", spans((0, 600), text="word " * 900), "look like seconds"),
        ("a.json", spans((500, 3200), keys=("start", "end")), "look like milliseconds"),
        ("a.json", spans((0, 900), (2000, 1999)), "record 2: it ends at 1999"),
        ("a.json", spans((0, 0), (900, 900)), "every record ends where it starts"),
        ("a.json", spans((0, 0), (0.5, 3.2)), "look like seconds"),
        ("a.json", spans((-5, 900)), "record 1: it starts at -5"),
        ("a.json", spans((float("nan"), 900)), "record 1: start_time is nan"),
        ("a.json", spans((True, 900)), "record 1: start_time is True"),
        ("a.json", spans((0, None)), "record 1: it needs start_time and end_time"),
        ("a.json", spans((0, 900), text=["a"]), "record 1: text must be text"),
        ("a.json", spans((0, 900), language="Chinse"), "record 1: 'Chinse'"),
        ("a.json", [[0, 900]], "record 1: expected an object"),
        ("a.json", {"text": "Hi"}, "expected a list"),
        ("a.json", '[{"text": "a", "text": "b"}]', "'text' twice"),
        ("a.json", "[\n{,}]", "line 2: not valid JSON"),
        ("a.rttm", "\n" + RTTM.format("a", "1,5 2", "x"), "line 2: the onset is '1,5'"),
        ("a.rttm", RTTM.format("my talk", "1 2", "x"), "line 1: .* no space"),
        ("a.rttm", "SPEAKER a 1 1 2 <NA> <NA> Ann Lee <NA>", "line 1: .* no space"),
        ("a.srt", CUE + "2\n00:00:03,000 -> 00:00:04,000\nLost", "line 6: .* not a time line"),
        ("a.srt", CUE + "2\n00:00:03,5 --> 00:00:04,5\nHalf", "line 6: .* not a time line"),
        ("a.srt", CUE + "2\n00:00:04,000 --> 00:00:03,000\nBack", "cue 2: it ends"),
        ("a.srt", "A transcript\n", "line 1: .* not an SRT cue"),
        ("a.vtt", "WEBVTT\n\n00:01,000 --> 00:02,000\nLost", "line 3: .* not a time line"),
        ("a.vtt", "00:01.000 --> 00:02.000\nHi", "must begin with WEBVTT"),
        ("a.vtt", ROLLING, "rolling captions"),
        ("a.txt", "", "must end in"),
    ],
)
def test_a_fault_is_named_with_its_place(name, content, message, write):
    with pytest.raises(UsageError, match=f"{name}.*{message}"):
        read_timeline(write(name, content))


@needs_corpus
def test_every_reference_reads_as_written():
    files = sorted(CORPUS.glob("t*/*.json"))
    assert files
    for file in files:
        records = json.loads(file.read_text(encoding="utf-8"))
        assert [(turn.start_time, turn.text) for turn in read_timeline(file)] == [
            (record["start_time"], record.get("text")) for record in records
        ]
