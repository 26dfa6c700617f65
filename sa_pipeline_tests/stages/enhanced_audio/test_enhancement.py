import numpy as np
import pytest
import soundfile

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import ModelError
from sa_pipeline.models.spectral_denoiser import SpectralDenoiser
from sa_pipeline.stages.enhanced_audio.enhancement import enhance
from sa_pipeline_tests.shared import SAMPLE
from sa_pipeline_tests.speech.fakes import write_audio


class Passthrough:
    piece_seconds = 2

    def __init__(self, sample_rate=None):
        self.sample_rate = sample_rate
        self.longest = 0

    def enhance(self, samples, sample_rate):
        self.longest = max(self.longest, len(samples))
        return samples


def enhanced(tmp_path, samples, rate, enhancer):
    enhance(write_audio(tmp_path / "in.wav", samples, rate), enhancer, tmp_path / "out.partial")
    return soundfile.read(tmp_path / "out.partial", dtype="float32")


def snr_db(clean, other):
    return 10 * np.log10(np.sum(clean**2) / np.sum((other - clean) ** 2))


@pytest.mark.parametrize("length", [1, 3999, 4000, 4001, 16_000, 23_999, 24_000, 24_001, 300_007])
def test_pieces_join_without_a_seam(tmp_path, length):
    samples = np.random.default_rng(0).uniform(-0.5, 0.5, length)
    enhancer = Passthrough()
    output, rate = enhanced(tmp_path, samples, 8000, enhancer)
    assert rate == 8000
    np.testing.assert_allclose(output, samples, atol=1e-4)
    assert enhancer.longest < 3 * 8000


@pytest.mark.parametrize(("length", "expected"), [(1, 1), (48_000, 16_000)])
def test_output_is_mono_flac_at_the_enhancers_rate(tmp_path, length, expected):
    enhanced(tmp_path, np.zeros((length, 2)), 48_000, Passthrough(16_000))
    info = soundfile.info(tmp_path / "out.partial")
    assert (info.format, info.subtype, info.channels) == ("FLAC", "PCM_16", 1)
    assert (info.samplerate, info.frames) == (16_000, expected)


def test_an_enhancer_that_changes_the_length_is_refused(tmp_path):
    enhancer = Passthrough()
    enhancer.enhance = lambda samples, rate: samples[1:]
    with pytest.raises(ModelError, match="one finite sample"):
        enhanced(tmp_path, np.zeros(100), 8000, enhancer)


@pytest.mark.parametrize("rate", [8000, 22_050, 96_000])
def test_digital_silence_stays_silent(tmp_path, rate):
    output, _ = enhanced(tmp_path, np.zeros(2 * rate + 1), rate, SpectralDenoiser())
    assert len(output) == 2 * rate + 1
    assert not output.any()


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_the_denoiser_removes_noise_and_spares_clean_speech(rate):
    clean = Audio.open(SAMPLE).read(0, 15_000, rate)
    noise = np.random.default_rng(0).normal(0, clean.std() / 2, len(clean)).astype(np.float32)
    output = SpectralDenoiser().enhance(clean + noise, rate)
    assert snr_db(clean, output) > snr_db(clean, clean + noise) + 5
    assert output.std() == pytest.approx(clean.std(), rel=0.12)
    assert snr_db(clean, SpectralDenoiser().enhance(clean, rate)) > 25
