"""Subtitles as people write them, and the speech that they stand for."""

import json

import pytest

from sa_pipeline.inputs.timelines import read_timeline

TWO_VOICES = object()


@pytest.fixture(params=["srt", "vtt", "json"])
def read(request, tmp_path):
    """Each turn's speaker and text, for cues that last 2 s and lie 1 s apart."""

    def read(*cues, language=None):
        path, mark = tmp_path / f"a.{request.param}", ",."[request.param == "vtt"]
        blocks = [
            f"{n + 1}\n00:00:{3 * n:02d}{mark}000 --> 00:00:{3 * n + 2:02d}{mark}000\n{cue}\n"
            for n, cue in enumerate(cues)
        ]
        records = [{"start": 3 * n, "end": 3 * n + 2, "text": cue} for n, cue in enumerate(cues)]
        texts = {"srt": "\n".join(blocks), "vtt": "\n".join(["WEBVTT\n", *blocks])}
        path.write_text(texts.get(request.param) or json.dumps(records), encoding="utf-8")
        return [
            (TWO_VOICES if turn.overlap_ratio else turn.speaker_id, turn.text)
            for turn in read_timeline(path, language=language)
        ]

    return read


@pytest.mark.parametrize(
    ("cue", "speaker", "text"),
    [
        ("Mary Smith: Good morning.", "Mary Smith", "Good morning."),
        ("MARY:\nGood morning.", "MARY", "Good morning."),
        ("Dr. Lee (softly): Sit down.", "Dr. Lee", "Sit down."),
        (">> JOHN: Thanks.", "JOHN", "Thanks."),
        ("- Bo: Thanks.", "Bo", "Thanks."),
        (">> Thanks.", None, "Thanks."),
        ("- Thanks, I\nwill.", None, "Thanks, I will."),
        ("[Mary] Hello.", "Mary", "Hello."),
        ("[laughs] Mary Smith: Hello.", "Mary Smith", "Hello."),
        ("Speaker 2: 10 of them.", "Speaker 2", "10 of them."),
        ("主持人：欢迎收看。", "主持人", "欢迎收看。"),
        ("【记者】欢迎收看。", "记者", "欢迎收看。"),
        ("张晓明: 大家好", "张晓明", "大家好"),
        ("[Music] Welcome back.", None, "Welcome back."),
        ("(door slams,\nfootsteps) Who is it?", None, "Who is it?"),
        ("Well, (laughs), I did [inaudible].", None, "Well, I did."),
        ("真的吗（笑）太好了", None, "真的吗太好了"),
        ("- [sighs]\n- Not again.", None, "Not again."),
        ("♪ la la la ♪\nTurn it off.", None, "Turn it off."),
        ("- Are you in?\n- Yes.", TWO_VOICES, "Are you in? Yes."),
        ("Are you in?\n-Yes.", TWO_VOICES, "Are you in? Yes."),
        ("- Are you in? - Yes.", TWO_VOICES, "Are you in? Yes."),
        ("-你来吗 -来", TWO_VOICES, "你来吗来"),
        ("ANN: Are you in? BO: Yes.", TWO_VOICES, "Are you in? Yes."),
        ("Are you in? >> Yes.", TWO_VOICES, "Are you in? Yes."),
        ("甲：你来吗\n乙：来", TWO_VOICES, "你来吗来"),
    ],
)
def test_only_what_is_said_is_the_text(read, cue, speaker, text):
    assert read("One.", "Two.", cue)[2] == (speaker, text)


@pytest.mark.parametrize(
    "cue",
    [
        "Note: the shop shuts early.",
        "Step 1: Open the box.",
        "Here is the thing: we lost.",
        "Mary said: Go home.",
        "10:30 is too late.",
        "At 10:30 we leave.",
        "See https://example.org today.",
        "他说：明天再来。",
        "王老师说：明天再来。",
        "注意：不要迟到。",
        "比分是3：2。",
        "-5 degrees is cold.",
        "It was well-known - or so I thought.",
        "I met Tom (my brother) there.",
        "Pizza: that is my answer.",
    ],
)
def test_words_that_only_look_like_a_label_stay(read, cue):
    assert read(cue, "Yes.", "No.", "So.", "Go.")[0] == (None, cue)
    assert read("ANN: Hi.", "BO: Hi.", "Yes.", "No.", "So.", cue)[5][1] == cue


@pytest.mark.parametrize(
    "cue", ["[音乐]", "（掌声）", "(laughs)", "♪", "♪ Hey now\nhey now ♪", "..."]
)
def test_a_cue_without_speech_is_no_turn(read, cue):
    assert read("Hello.", cue, "Bye.") == [(None, "Hello."), (None, "Bye.")]


def test_the_whole_file_shows_what_is_a_name(read):
    assert read("li wei: ok", "iPad 2: yes", "li wei: note: go", "iPad 2: no") == [
        *[("li wei", "ok"), ("iPad 2", "yes"), ("li wei", "note: go"), ("iPad 2", "no")]
    ]
    assert read("Ann: Hi.", "So.", "Go.", "ANN: Yes.", "No.", "Bo: Hi.")[3::2] == [
        *[("Ann", "Yes."), ("Bo", "Hi.")]
    ]


def test_a_name_holds_on_only_where_the_file_shows_it(read):
    def speakers(*cues):
        return [speaker for speaker, _ in read(*cues)]

    at_each_change = speakers("ANN: Hi.", "So.", "BO: Hi.", "Go.", "ANN: No.", "- Why?", "Tell me.")
    assert at_each_change == ["ANN", "ANN", "BO", "BO", "ANN", None, None]
    assert speakers("ANN: I think", "it is.", "Is it?", "BO: No.", "Yes.") == [
        *["ANN", "ANN", None, "BO", None]
    ]


def test_of_two_languages_the_given_one_is_kept_and_else_both(read):
    cues = ("主持人：我用 iPhone\nHost: I use\nan iPhone", "[音乐]\n[Music]", "- 好\n- Fine")
    assert read(*cues, language="zh") == [("主持人", "我用 iPhone"), (None, "好")]
    assert [text for _, text in read(*cues, language="en")] == ["I use an iPhone", "Fine"]
    assert read(*cues) == [("主持人", "我用 iPhone\nI use an iPhone"), (None, "好\nFine")]
    odd = read(*cues, "对\nRight", "不\nNo", "OK\nOK", "这叫饺子\nThis is called 饺子")[-2:]
    assert odd == [(None, "OK"), (None, "这叫饺子\nThis is called 饺子")]
    assert read("你好\nこんにちは", language="ja") == [(None, "こんにちは")]


def test_a_wrapped_line_is_no_translation(read):
    wrapped = read("今天讲\nmachine learning", "先看例子", "再看公式", "最后做题", language="zh")
    assert wrapped[0] == (None, "今天讲 machine learning")
    english = [f"I saw the {n} cats.\nThe dog saw {n} too." for n in range(8)]
    assert read(*english)[0] == (None, "I saw the 0 cats. The dog saw 0 too.")
    french = [f"I saw {n} cats.\nJ'ai vu {n} chats." for n in range(8)]
    assert read(*french)[0] == (None, "I saw 0 cats.\nJ'ai vu 0 chats.")


def test_voices_name_the_speaker_and_two_are_never_one(tmp_path):
    cues = ["<v Ann>Ann: Hi", "<v Ann>Hi</v> <v Bo>Hello", "<v Bo>HOST: Go on.", "Yes"]
    blocks = (f"00:0{n}.000 --> 00:0{n}.900\n{cue}" for n, cue in enumerate(cues))
    (tmp_path / "a.vtt").write_text("\n\n".join(["WEBVTT", *blocks]))
    turns = read_timeline(tmp_path / "a.vtt")
    assert [(turn.speaker_id, turn.text, turn.speaker_purity) for turn in turns] == [
        ("Ann", "Hi", None),
        (None, "Hi Hello", 0.5),
        ("Bo", "Go on.", None),
        (None, "Yes", None),
    ]
