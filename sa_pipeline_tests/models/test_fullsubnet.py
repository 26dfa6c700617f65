import hashlib
import pathlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
import soundfile
import torch

from sa_pipeline.audio.clips import Audio
from sa_pipeline.errors import ModelError, UsageError
from sa_pipeline.models import fullsubnet
from sa_pipeline.models.fullsubnet_network import FullSubNet
from sa_pipeline.stages.enhanced_audio.enhancement import enhance
from sa_pipeline_tests.models.in_process import CPU, noise, own_cache, settings  # noqa: F401

pytestmark = pytest.mark.usefixtures("own_cache")


def load(model=None, **options):
    return fullsubnet.load(settings("fullsubnet", model, **options), CPU)


@pytest.fixture(scope="module")
def weights():
    rng = np.random.default_rng(0)
    return {
        name: torch.tensor(rng.normal(0, 0.08, tuple(tensor.shape)), dtype=torch.float32)
        for name, tensor in sorted(FullSubNet("offline").state_dict().items())
    }


@pytest.fixture(scope="module")
def checkpoint(weights, tmp_path_factory):
    """Laid out as the makers' trainer saves it."""
    path = tmp_path_factory.mktemp("release") / fullsubnet.DEFAULT_MODEL
    model = {f"module.{name}": tensor for name, tensor in weights.items()}
    rest = {"epoch": 58, "best_score": np.float64(0.8), "optimizer": {"state": {}}, "scaler": {}}
    torch.save({"model": model, **rest}, path)
    return path


@pytest.fixture
def released(checkpoint, monkeypatch):
    sha256 = hashlib.sha256(checkpoint.read_bytes()).hexdigest()
    release = fullsubnet.Release(sha256, "cumulative")
    monkeypatch.setitem(fullsubnet.RELEASES, fullsubnet.DEFAULT_MODEL, release)
    return release


@pytest.fixture
def requests(checkpoint, monkeypatch):
    """The paths asked of a loopback server that stands in for the release page."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=checkpoint.parent)) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fullsubnet, "RELEASE_URL", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield asked
        server.shutdown()


def with_constant_mask(weights, real):
    network = FullSubNet("offline")
    compressed = 10 * np.tanh(real / 20)
    last_layer = {
        "sb_model.fc_output_layer.weight": torch.zeros(2, 384),
        "sb_model.fc_output_layer.bias": torch.tensor([compressed, 0.0]),
    }
    network.load_state_dict(weights | last_layer)
    return network


@pytest.mark.parametrize(
    ("normalisation", "expected"),
    [
        ("offline", [0.003446, -0.003739, -0.010000, -0.001867, 0.082522]),
        ("cumulative", [0.002435, -0.008880, -0.011341, -0.009102, 0.070291]),
    ],
)
def test_output_is_what_the_makers_class_gives(checkpoint, normalisation, expected):
    """The values are from Audio-WestlakeU/FullSubNet, on the same weights and input."""
    rising = (np.random.default_rng(1).normal(0, 0.1, 2048) * np.linspace(0.1, 1, 2048)).astype("f")
    enhanced = load(checkpoint, normalisation=normalisation).enhance(rising, 16_000)
    assert enhanced[100::400] == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("length", [1, 255, 256, 257, 512, 767, 1000])
def test_a_mask_of_one_half_halves_audio_of_any_length(weights, length):
    samples = noise(1)[:length]
    halved = with_constant_mask(weights, 0.5).enhance(samples, 16_000)
    assert halved == pytest.approx(samples / 2, abs=1e-5)


def test_the_last_samples_do_not_click(checkpoint):
    enhanced = load(checkpoint, normalisation="offline").enhance(noise(1)[:2047], 16_000)
    assert np.abs(enhanced[-64:]).max() < 1.5 * np.abs(enhanced[:-64]).max()


@pytest.mark.parametrize("normalisation", ["offline", "cumulative"])
def test_silence_stays_silence(checkpoint, normalisation):
    assert not load(checkpoint, normalisation=normalisation).enhance(noise(0.1) * 0, 16_000).any()


def test_pieces_join_without_a_seam(weights, tmp_path):
    network, samples = with_constant_mask(weights, 0.5), noise(1.6)
    network.piece_seconds = 1
    soundfile.write(tmp_path / "in.wav", samples, 16_000, "FLOAT")
    enhance(Audio.open(tmp_path / "in.wav"), network, tmp_path / "out.flac")
    assert soundfile.read(tmp_path / "out.flac")[0] == pytest.approx(samples / 2, abs=1e-4)


def test_a_score_pickled_by_numpy_1_loads(checkpoint, weights, tmp_path):
    with zipfile.ZipFile(checkpoint) as new, zipfile.ZipFile(tmp_path / "old.tar", "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))
    assert b"numpy.core.multiarray\nscalar" in (tmp_path / "old.tar").read_bytes()
    loaded = load(tmp_path / "old.tar", normalisation="offline").state_dict()
    assert all(torch.equal(loaded[name], weights[name]) for name in weights)


def test_a_pickle_with_code_is_refused_and_not_run(weights, tmp_path):
    class Touch:
        def __reduce__(self):
            return pathlib.Path.touch, (tmp_path / "ran",)

    torch.save({"model": weights, "best_score": Touch()}, tmp_path / "bad.tar")
    with pytest.raises(ModelError, match=r"bad\.tar is refused"):
        load(tmp_path / "bad.tar", normalisation="offline")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("fault", ["empty", "cut off", "a web page", "a tensor short"])
def test_another_file_is_named_in_the_error(checkpoint, weights, tmp_path, fault):
    path = tmp_path / "other.tar"
    if fault == "a tensor short":
        torch.save({"model": dict(list(weights.items())[1:])}, path)
    else:
        contents = {
            "empty": b"",
            "cut off": checkpoint.read_bytes()[:9999],
            "a web page": b"<html>",
        }
        path.write_bytes(contents[fault])
    with pytest.raises(ModelError, match=r"other\.tar"):
        load(path, normalisation="offline")


def test_normalisation_is_known_from_the_hash(checkpoint, released):
    assert load(checkpoint).normalisation == "cumulative"
    with pytest.raises(UsageError, match="was trained with 'cumulative'"):
        load(checkpoint, normalisation="offline")


def test_normalisation_is_never_guessed_from_the_name(checkpoint):
    with pytest.raises(UsageError, match=r"set enhancement\.options\.normalisation"):
        load(checkpoint)


def test_the_release_is_downloaded_once(released, requests):
    revisions = fullsubnet.revisions(settings("fullsubnet"))
    assert (revisions, requests) == ({fullsubnet.DEFAULT_MODEL: released.sha256}, [])
    assert load().normalisation == load().normalisation == "cumulative"
    assert requests == [f"/{fullsubnet.DEFAULT_MODEL}"]


def test_a_damaged_copy_in_the_cache_is_replaced(released, requests, checkpoint, tmp_path):
    cached = tmp_path / "cache" / "fullsubnet" / fullsubnet.DEFAULT_MODEL
    cached.parent.mkdir(parents=True)
    cached.write_bytes(b"damaged")
    load()
    assert cached.read_bytes() == checkpoint.read_bytes()


def test_a_download_with_another_hash_is_not_kept(requests, tmp_path):
    with pytest.raises(ModelError, match="its SHA-256 is not 482615e9"):
        load()
    assert list((tmp_path / "cache" / "fullsubnet").iterdir()) == []


def test_a_failed_download_says_what_to_do(requests):
    with pytest.raises(ModelError, match=r"cannot download .*404.* set enhancement\.model"):
        load("cum_fullsubnet_best_model_218epochs.tar")


def test_the_revision_of_a_file_follows_its_contents(tmp_path):
    path, seen = tmp_path / "own.tar", []
    for contents in (b"one", b"other", b"one"):
        path.write_bytes(contents)
        seen.append(fullsubnet.revisions(settings("fullsubnet", path))[str(path)])
    assert seen[0] == seen[2] != seen[1]


def test_a_model_that_is_no_file_is_an_error(tmp_path):
    with pytest.raises(ModelError, match="is not a file"):
        fullsubnet.revisions(settings("fullsubnet", tmp_path))
