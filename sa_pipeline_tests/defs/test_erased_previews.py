import dagster as dg

from sa_pipeline.defs.instance import open_instance
from sa_pipeline_tests import fakes
from sa_pipeline_tests.keeping.traces import files_holding


def test_no_byte_of_dagsters_databases_keeps_an_erased_word(cli, sql, home, tmp_path):
    files = [fakes.write_tone(tmp_path / f"{hertz}.wav", hertz=hertz) for hertz in (180, 200)]
    cli("annotate", *files, *fakes.FLAGS)
    rows = sql("FROM annotations ORDER BY segment_id")
    cli("correct", rows[0]["segment_id"], "text", "My zebra.")
    cli("backfill", "--set", "labeling.options.age=child")
    assert len(files_holding(home.dagster_dir, "zebra")) >= 2

    with open_instance(home) as instance:  # as under `ui`, which keeps the write-ahead log alive
        final = dg.AssetKey("annotations")
        before = instance.get_materialized_partitions(final)
        cli("erase", "--yes", rows[0]["segment_id"])
        assert files_holding(home.root, "zebra") == []
        assert instance.get_materialized_partitions(final) == before
        assert set(instance.get_dynamic_partitions("recording")) == before
