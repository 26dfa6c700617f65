from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sa_pipeline.models.heads import KnownSpeech, Voice, Weights
from sa_pipeline.models.windows import Window
from training import linear, mixtures, sound_tasks, synthetic, tasks
from training.corpus import Row, read_rows
from training.features import Heard
from training.voice_features import Examples


def confounded_task():
    """One feature is a noisy voice; another tells only the source, which leans to a class."""
    random = np.random.default_rng(0)
    source = random.integers(3, size=3000)
    is_high = random.random(3000) < np.array([0.15, 0.5, 0.85])[source]
    features = random.normal(size=(3000, 6))
    features[:, 0] += 2 * is_high
    features[:, 1] += 5 * source
    return linear.Task(
        features.astype(np.float32),
        np.where(is_high, "high", "low"),
        is_high[:, None].astype(float),
        np.ones(3000),
        source.astype(str),
        random.integers(4, size=3000),
        shrinkage=0.1,
        source_penalty=1,
    )


def test_a_head_learns_the_voice_and_not_the_source():
    task = confounded_task()
    wary = np.abs(linear.fit(task).head.weight[:, 0])
    trusting = np.abs(linear.fit(replace(task, source_penalty=0, source_trust=1)).head.weight[:, 0])
    assert wary[1] < 0.01 * wary[0]
    assert trusting[1] > 0.05 * trusting[0]


def test_confidence_is_the_share_that_is_right():
    task = confounded_task()
    head = linear.fit(task).head
    probabilities = head.probabilities(task.features)
    right = np.array(head.classes)[probabilities.argmax(axis=1)] == task.labels
    assert right.mean() > 0.8
    assert probabilities.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.04)


def test_wrong_labels_become_doubt_and_do_not_blunt_the_head():
    task = confounded_task()
    is_flipped = np.arange(3000) % 20 == 0
    task.features[:, 0] += 4 * ((task.labels == "high") ^ is_flipped) - 2 * (task.labels == "high")
    plain, doubting = (linear.fit(replace(task, is_doubting=each)).head for each in (False, True))
    assert (plain.doubt.sum(), doubting.doubt.sum()) == (0, pytest.approx(0.1, abs=0.03))
    sure = [head.probabilities(task.features).max(axis=1) for head in (plain, doubting)]
    assert sure[1].max() < 0.97 < sure[0].max()
    assert (sure[1] < 0.8).sum() < 0.7 * (sure[0] < 0.8).sum()


def test_weights_come_back_from_their_file(tmp_path):
    task = confounded_task()
    clip = task.features[0]
    known = KnownSpeech(task.features.mean(axis=0), task.features.std(axis=0), 2.0)
    weights = Weights({"pitch": linear.fit(replace(task, is_doubting=True)).head}, known)
    np.savez(tmp_path / "weights.npz", **weights.arrays())

    read = Weights.read(tmp_path / "weights.npz")

    assert read.heads["pitch"].scores(clip) == weights.heads["pitch"].scores(clip)
    assert (read.known.distance(clip), read.known.limit) == (known.distance(clip), 2.0)


def test_only_rows_that_may_be_trained_on_are(tmp_path):
    (tmp_path / "labels.csv").write_text(
        "path,dataset,kind,speaker,language,gender,age_years,emotion,sound,scene,split,train_ok\n"
        "a.opus,common-voice,speech,a,zh,male,17,,,,train,true\n"
        "b.opus,common-voice,speech,b,en,male,25,,,,test,true\n"
        "c.opus,ravdess,speech,c,en,male,,sad,,,train,false\n"
    )
    (row,) = read_rows(tmp_path, "train")
    assert (row.speaker, row.age, row.emotion) == ("a", "teen", "neutral")


def examples(rows, octaves, variants=None):
    voices = [Voice(np.zeros(2), each, 3) for each in octaves]
    return Examples(rows, voices, variants or ["plain"] * len(rows))


MAN = Row(Path("a.opus"), "common-voice", "speech", "a", "en", "male", 30, "neutral")


def test_gender_is_not_learnt_from_children_or_from_resized_voices():
    woman = replace(MAN, speaker="b", gender="female")
    rows = [MAN, woman, replace(MAN, speaker="c", years=8), woman]
    task = tasks.gender_task(examples(rows, [0] * 4, ["plain", "call", "plain", "resized"]))
    assert (task.weights > 0).tolist() == [True, True, False, False]


def test_a_reader_whose_pitch_belies_their_profile_is_left_out_but_an_actor_is_not():
    rows = [MAN, replace(MAN, speaker="b"), replace(MAN, speaker="c", dataset="crema-d")]
    assert tasks.believable(examples(rows, [-0.4, 0.6, 0.6])).rows == [rows[0], rows[2]]


@pytest.mark.parametrize(("sound", "label"), [("cough", "cough"), ("dog", "other")])
def test_the_blocks_of_a_spliced_sound_get_its_label(sound, label):
    random = np.random.default_rng(1)
    speech, tone = np.full(32_000, -0.1, np.float32), np.ones(8000, np.float32)
    samples, truth = mixtures.splice(speech, tone, sound, 0, random)
    middles = samples[3200 + 800 :: 1600]
    blocks = np.zeros((len(middles), 2))
    row = Row(Path("a.opus"), "set", "speech", "a", "en", "", None, "")
    window = Window(3200, len(samples), 2, blocks[0], blocks[0], blocks[0], blocks)
    labels = sound_tasks.vocal_task([Heard(row, [window], truth)]).labels
    assert (middles > 0).sum() == 5
    assert labels.tolist() == np.where(middles > 0, label, "speech").tolist()


@pytest.mark.parametrize("seconds", [0.4, 2])
def test_a_made_up_room_decays_in_about_its_time(seconds):
    tail = synthetic.room(seconds, 0, np.random.default_rng(0))[1:]
    left = np.cumsum(np.square(tail)[::-1])[::-1]
    assert left[0] == pytest.approx(1, abs=0.01)
    assert 2 * (left < 1e-3).argmax() / 16_000 == pytest.approx(seconds, rel=0.25)
