import subprocess
import sys
from dataclasses import replace

import pytest

from sa_pipeline import stages
from sa_pipeline.engine.runner import Outcome
from sa_pipeline.schema import tables
from sa_pipeline.stages.timelines.stage import EMBEDDING
from sa_pipeline.stages.work import UndeclaredError
from sa_pipeline_tests import fakes
from sa_pipeline_tests.engine.test_engine import engine, register


def test_every_table_has_one_stage_which_follows_its_inputs():
    names = [stage.name for stage in stages.STAGES]
    assert names == list(tables.TABLES)
    for index, stage in enumerate(stages.STAGES):
        assert set(stage.inputs) <= set(names[:index])
        assert set(stage.display.preview) <= {column.name for column in stage.table.columns}


@pytest.mark.parametrize(
    ("run", "undeclared"),
    [
        (lambda work: work.read(tables.SEGMENT_CLIPS), "input segment_clips"),
        (lambda work: work.enhanced, "input enhanced_audio"),
        (lambda work: work.section(EMBEDDING), "section embedding"),
        (lambda work: work.label_language, "writes_labels"),
    ],
)
def test_a_stage_cannot_read_what_it_does_not_declare(home, tmp_path, run, undeclared):
    known = register(home, fakes.write_tone(tmp_path / "talk.wav"))
    making = engine(home).making(known, Outcome(known.recording_id))
    with pytest.raises(UndeclaredError, match=f"transcripts does not declare .*{undeclared}"):
        making.make([*stages.STAGES[:4], replace(stages.TRANSCRIPTS, run=run)])
    assert {"enhanced_audio", "segment_clips"} <= making.results.keys()


def test_lineage_can_name_only_inputs():
    display = replace(stages.TRANSCRIPTS.display, lineage={"text": "priors.pitch_hz"})
    with pytest.raises(ValueError, match=r"priors\.pitch_hz, which is no input"):
        replace(stages.TRANSCRIPTS, display=display)


def test_the_declarations_and_status_import_no_heavy_library():
    code = "import sys, sa_pipeline.stages, sa_pipeline.engine.status; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sa_pipeline.stages.priors.stage" in loaded
    assert not {"dagster", "numpy", "onnxruntime", "polars", "soundfile", "torch"} & set(loaded)
