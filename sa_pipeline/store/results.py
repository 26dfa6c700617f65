"""Results: immutable Parquet files, one per asset, recording and fingerprint."""

import hashlib
from typing import Any

import polars as pl

from sa_pipeline.files import replacing
from sa_pipeline.schema.frames import from_frame
from sa_pipeline.schema.tables import Row, Table
from sa_pipeline.store.home import Home
from sa_pipeline.store.pointer import ResultInfo, result_path

UNREADABLE_PARQUET = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_INFO_KEY = "sa_pipeline"
_HASHED_ROWS_AT_ONCE = 5_000


def content_hash(table: Table[Any], frame: pl.DataFrame) -> str:
    """A hash of the values, which Parquet's bytes are not: they vary with the writer."""
    digest = hashlib.sha256()
    for rows in frame.drop(table.descriptive_columns).iter_slices(_HASHED_ROWS_AT_ONCE):
        digest.update(rows.write_ndjson().encode())
    return digest.hexdigest()[:32]


def write_result(home: Home, recording_id: str, info: ResultInfo, frame: pl.DataFrame) -> None:
    with replacing(result_path(home, recording_id, info.asset, info.fingerprint)) as scratch:
        frame.write_parquet(scratch, metadata={_INFO_KEY: info.model_dump_json()})


def find_result(home: Home, recording_id: str, asset: str, fingerprint: str) -> ResultInfo | None:
    """None if there is none, or if it cannot say how it was made."""
    try:
        with result_path(home, recording_id, asset, fingerprint).open("rb") as file:
            return ResultInfo.model_validate_json(pl.read_parquet_metadata(file)[_INFO_KEY])
    except (KeyError, ValueError, *UNREADABLE_PARQUET):
        return None


def read_frame(home: Home, recording_id: str, info: ResultInfo) -> pl.DataFrame:
    path = result_path(home, recording_id, info.asset, info.fingerprint)
    return pl.read_parquet(path, glob=False)


def read_rows(home: Home, recording_id: str, table: Table[Row], info: ResultInfo) -> list[Row]:
    return from_frame(table, read_frame(home, recording_id, info))
