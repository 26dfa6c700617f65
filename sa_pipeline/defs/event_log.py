"""Dagster's SQLite event log, on the same files, for the commands' many small events."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy

from sa_pipeline.defs.internals import (
    INDEX_SHARD_NAME,
    SQLITE_BUSY_TIMEOUT_SECONDS,
    SqliteEventLogStorage,
)


def event_log_settings(dagster_dir: Path) -> dict[str, Any]:
    config = {"base_dir": str(dagster_dir / "history" / "runs")}
    storage = {"module": __name__, "class": OpenEventLog.__name__, "config": config}
    return {"event_log_storage": storage}


class OpenEventLog(SqliteEventLogStorage):
    """Keeps the index and the latest run open.

    Dagster opens the database and compiles its SQL anew for each statement, some 150 times a
    recording, which costs a short clip more than its labels do.
    """

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        self._turn = Lock()
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "OpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def run_connection(self, run_id: str | None = None) -> Iterator[sqlalchemy.Connection]:
        assert run_id is not None
        with self._turn, self._engine(run_id).begin() as connection:
            yield connection

    def index_connection(self) -> AbstractContextManager[sqlalchemy.Connection]:
        return self.run_connection(INDEX_SHARD_NAME)

    def _engine(self, shard: str) -> sqlalchemy.Engine:
        if shard not in self._engines:
            if shard != INDEX_SHARD_NAME:
                for other in self._engines.keys() - {INDEX_SHARD_NAME}:
                    self._engines.pop(other).dispose()
            with super().run_connection(shard):  # Dagster's own first one creates the tables
                self._engines[shard] = sqlalchemy.create_engine(
                    self.conn_string_for_shard(shard),
                    connect_args={"timeout": SQLITE_BUSY_TIMEOUT_SECONDS},
                )
        return self._engines[shard]

    def has_table(self, table_name: str) -> bool:
        with self._engine(INDEX_SHARD_NAME).connect() as connection:
            return connection.dialect.has_table(connection, table_name)

    def dispose(self) -> None:
        super().dispose()
        while self._engines:
            self._engines.popitem()[1].dispose()
