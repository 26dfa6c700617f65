import tracemalloc

import av
import numpy as np
import pytest
import soundfile
from av.stream import Disposition

from sa_pipeline.audio import decode
from sa_pipeline.audio.decode import store_original
from sa_pipeline.errors import RecordingError
from sa_pipeline_tests.audio.media import (
    BEEPS_S,
    add_pictures,
    add_sound,
    beep_times,
    beeps,
    encode,
    video_stream,
)
from sa_pipeline_tests.shared import SAMPLE

INDEX_FIRST = {"movflags": "faststart"}
NO_XING = {"write_xing": "0"}
VARIABLE_RATE = {"flags": "+qscale", "global_quality": "472"}
FORMATS = {
    "a.wav": {"codec": "pcm_s16le"},
    "a.aiff": {"codec": "pcm_s16be"},
    "a.flac": {"codec": "flac"},
    "a.mp3": {"codec": "libmp3lame", "rate": 44_100, "layout": "stereo"},
    "variable.mp3": {"codec": "libmp3lame", "rate": 44_100, **VARIABLE_RATE},
    "plain.mp3": {"codec": "libmp3lame", "rate": 48_000, "muxer": NO_XING},
    "a.m4a": {"codec": "aac", "muxer": INDEX_FIRST},
    "a.aac": {"codec": "aac", "rate": 48_000},
    "a.opus": {"codec": "libopus"},
    "a.webm": {"codec": "libopus", "rate": 48_000},
    "a.mp4": {"codec": "aac", "rate": 48_000, "pictures": 12, "muxer": INDEX_FIRST},
    "a.mkv": {"codec": "libopus", "rate": 48_000, "pictures": 12},
}


@pytest.fixture
def stored(tmp_path):
    return tmp_path / "stored.partial"


def noise(shape):
    return np.random.default_rng(1).uniform(-1, 1, shape)


@pytest.mark.parametrize("name", FORMATS)
def test_an_intact_file_keeps_its_rate_and_times_and_does_not_warn(name, tmp_path, stored):
    result = store_original(encode(tmp_path / name, **FORMATS[name]), stored)

    info = soundfile.info(stored)
    assert (info.format, info.subtype, result.suffix) == ("FLAC", "PCM_16", ".flac")
    assert (info.frames, info.channels) == (result.frames, result.channels)
    assert info.samplerate == result.sample_rate == FORMATS[name].get("rate", 16_000)
    assert result.warning is None
    # These two do not record how long their encoder's delay is.
    tolerance = 0.03 if name in ("plain.mp3", "a.aac") else 0.003
    assert beep_times(stored) == pytest.approx(BEEPS_S, abs=tolerance)


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_gives_its_start_with_a_warning(name, tmp_path, stored):
    source = encode(tmp_path / name, **FORMATS[name])
    source.write_bytes(source.read_bytes()[: source.stat().st_size // 2 + 37])

    assert "truncated" in store_original(source, stored).warning
    assert beep_times(stored) == pytest.approx(BEEPS_S[:2], abs=0.03)


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "variable.mp3", "a.m4a", "a.aac", "a.opus"])
def test_damage_in_the_middle_does_not_shift_what_follows(name, tmp_path, stored):
    source = encode(tmp_path / name, **FORMATS[name])
    data = bytearray(source.read_bytes())
    start, length = len(data) * 42 // 100, len(data) // 25
    data[start : start + length] = bytes(length)
    source.write_bytes(data)

    warning = store_original(source, stored).warning
    assert "damaged" in warning
    assert "truncated" not in warning
    # A half-spoilt frame may decode as a click.
    heard = [time for time in beep_times(stored) if not 2.5 < time < 4.5]
    assert heard == pytest.approx(BEEPS_S, abs=0.05)


@pytest.mark.parametrize(
    ("subtype", "rate", "channels", "suffix", "depth"),
    [
        ("PCM_U8", 8000, 1, ".flac", "PCM_16"),
        ("ULAW", 8000, 2, ".flac", "PCM_16"),
        ("PCM_16", 11_025, 8, ".flac", "PCM_16"),
        ("PCM_24", 96_000, 2, ".flac", "PCM_24"),
        ("PCM_32", 48_000, 1, ".w64", "PCM_32"),
        ("FLOAT", 44_100, 1, ".w64", "FLOAT"),
        ("DOUBLE", 16_000, 2, ".w64", "DOUBLE"),
        ("PCM_16", 16_000, 11, ".w64", "PCM_16"),
        ("PCM_16", 768_000, 1, ".w64", "PCM_16"),
        ("PCM_24", 88_201, 1, ".w64", "PCM_24"),
    ],
)
def test_the_copy_is_exact(subtype, rate, channels, suffix, depth, tmp_path, stored):
    source = tmp_path / "a.wav"
    soundfile.write(source, noise((4001, channels)), rate, subtype)

    result = store_original(source, stored)

    assert (result.suffix, soundfile.info(stored).subtype) == (suffix, depth)
    assert (result.sample_rate, result.frames, result.warning) == (rate, 4001, None)
    np.testing.assert_array_equal(soundfile.read(stored)[0], soundfile.read(source)[0])


def test_32_bits_are_kept_after_a_silent_opening(tmp_path, stored):
    source = tmp_path / "a.wav"
    soundfile.write(source, np.append(np.zeros(1_000_000), noise(100)), 48_000, "PCM_32")
    store_original(source, stored)
    np.testing.assert_array_equal(soundfile.read(stored)[0], soundfile.read(source)[0])


def test_the_sample_keeps_its_own_rate(stored):
    result = store_original(SAMPLE, stored)
    assert (result.sample_rate, result.codec, result.warning) == (24_000, "opus", None)
    assert result.frames == soundfile.info(SAMPLE).frames


def test_ogg_vorbis_is_whole_and_chained_streams_follow_each_other(tmp_path, stored):
    source = tmp_path / "a.ogg"
    soundfile.write(source, beeps(22_050), 22_050)
    assert store_original(source, stored).frames == 8 * 22_050

    soundfile.write(tmp_path / "b.ogg", beeps(22_050), 22_050)
    source.write_bytes(source.read_bytes() + (tmp_path / "b.ogg").read_bytes())
    assert store_original(source, stored).warning is None
    assert beep_times(stored) == pytest.approx([*BEEPS_S, *(8 + s for s in BEEPS_S)], abs=0.05)


def test_samples_that_are_not_numbers_become_silence(tmp_path, stored):
    soundfile.write(tmp_path / "a.wav", [0.5, np.nan, 1.5, -np.inf], 8000, "FLOAT")
    assert "2 samples" in store_original(tmp_path / "a.wav", stored).warning
    assert list(soundfile.read(stored)[0]) == [0.5, 0, 1.5, 0]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_starts_after_the_picture_keeps_its_place(name, tmp_path, stored):
    source = encode(tmp_path / name, **FORMATS[name], start_s=1.5)
    assert store_original(source, stored).warning is None
    assert beep_times(stored) == pytest.approx([s + 1.5 for s in BEEPS_S], abs=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_a_change_of_rate_and_channels_keeps_times_and_the_best_of_both(order, tmp_path, stored):
    parts = [
        encode(tmp_path / "low.mp3", "libmp3lame", 32_000, muxer=NO_XING),
        encode(tmp_path / "high.mp3", "libmp3lame", 48_000, "stereo", muxer=NO_XING),
    ]
    (tmp_path / "a.mp3").write_bytes(b"".join(part.read_bytes() for part in parts[::order]))

    result = store_original(tmp_path / "a.mp3", stored)

    assert (result.sample_rate, result.channels, result.warning) == (48_000, 2, None)
    assert beep_times(stored) == pytest.approx([*BEEPS_S, *(8 + s for s in BEEPS_S)], abs=0.11)


def test_cover_art_and_a_closing_tag_are_no_damage(tmp_path, stored):
    source = tmp_path / "a.mp3"
    with av.open(str(source), "w") as container:
        sound = container.add_stream("libmp3lame", rate=16_000, layout="mono")
        cover = video_stream(container, "png", "rgb24")
        add_pictures(container, cover, 1)
        add_sound(container, sound, beeps(16_000))
    source.write_bytes(source.read_bytes() + "TAG会议".encode("gbk").ljust(128))

    result = store_original(source, stored)
    assert (result.frames, result.warning) == (128_000, None)


def test_a_wav_streamed_without_a_length_does_not_warn(tmp_path, stored):
    source = tmp_path / "a.wav"
    soundfile.write(source, beeps(8000), 8000)
    data = bytearray(source.read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    source.write_bytes(data)

    result = store_original(source, stored)
    assert (result.frames, result.warning) == (64_000, None)


def test_the_default_track_is_taken(tmp_path, stored):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        tracks = [container.add_stream("flac", rate=rate, layout="mono") for rate in (8000, 16_000)]
        tracks[1].disposition = Disposition.default
        for track in tracks:
            add_sound(container, track, beeps(track.rate))
    decoded = store_original(tmp_path / "a.mkv", stored)
    assert decoded.sample_rate == 16_000
    assert decoded.warning == "only one of its 2 audio tracks is used"


@pytest.mark.parametrize(
    "name",
    ["会议 '记录' \"1.2\".WAV", "10:30.wav", "take%03d.wav", "-.wav", "a?b#c%20.mp3", "bare"],
)
def test_any_name_is_a_plain_file(name, tmp_path, stored, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (tmp_path / name).relative_to(tmp_path)
    soundfile.write(tmp_path / name, noise(800), 8000, format="WAV")
    assert store_original(source, stored).frames == 800


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("a.wav", "ffconcat version 1.0\nfile real.aac\n"),
        ("a.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\nreal.aac\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(name, playlist, tmp_path, stored):
    encode(tmp_path / "real.aac", "aac")
    (tmp_path / name).write_text(playlist)
    with pytest.raises(RecordingError, match="not audio or video"):
        store_original(tmp_path / name, stored)


def write_silent_film(path):
    with av.open(str(path), "w") as container:
        add_pictures(container, video_stream(container), 2)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.wav", lambda path: path.touch(), "empty"),
        ("a.wav", lambda path: None, "No such file"),
        ("a.mp3", lambda path: path.write_text("Not found\n" * 500), "be decoded"),
        ("a.flac", lambda path: path.write_bytes(noise(999).tobytes()), "be decoded"),
        ("a.wav", lambda path: soundfile.write(path, [], 8000), "no samples"),
        ("a.mp4", write_silent_film, "no audio stream"),
    ],
)
def test_a_file_without_sound_is_refused_with_the_cause(name, write, cause, tmp_path, stored):
    write(tmp_path / name)
    with pytest.raises(RecordingError, match=cause):
        store_original(tmp_path / name, stored)


def test_a_long_header_is_refused_before_decoding(tmp_path, stored):
    soundfile.write(tmp_path / "a.wav", np.zeros(25 * 3600), 1)
    with pytest.raises(RecordingError, match="24 hours"):
        store_original(tmp_path / "a.wav", stored)
    assert not stored.exists()


def test_a_header_that_understates_the_length_is_caught(tmp_path, stored, monkeypatch):
    source = encode(tmp_path / "a.flac", "flac")
    data = bytearray(source.read_bytes())
    data[22:26] = (16_000).to_bytes(4, "big")
    source.write_bytes(data)
    monkeypatch.setattr(decode, "MAX_HOURS", 4 / 3600)
    with pytest.raises(RecordingError, match="longer than the limit"):
        store_original(source, stored)


def test_an_overestimated_length_is_neither_refused_nor_truncated(tmp_path, stored, monkeypatch):
    parts = [
        encode(tmp_path / f"{bits}.mp3", "libmp3lame", muxer=NO_XING, b=bits)
        for bits in ("8k", "160k")
    ]
    source = tmp_path / "a.mp3"
    source.write_bytes(b"".join(part.read_bytes() for part in parts))
    monkeypatch.setattr(decode, "MAX_HOURS", 20 / 3600)
    with av.open(str(source)) as container:
        assert container.duration > 20 * av.time_base
    assert store_original(source, stored).warning is None


def test_memory_does_not_grow_with_the_length(tmp_path, stored):
    def peak(minutes):
        soundfile.write(tmp_path / "a.wav", np.zeros(minutes * 60 * 16_000, np.int16), 16_000)
        tracemalloc.start()
        store_original(tmp_path / "a.wav", stored)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(4) < 1.2 * peak(1)
