import shutil

import pytest

from sa_pipeline.store.catalog import ensure_catalog
from sa_pipeline.store.home import Home
from sa_pipeline_tests.exports import corpus


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported [it's]")
    home = Home.locate(folder / "home")
    ids = corpus.build(home, folder)
    ensure_catalog(home)
    return home, ids


@pytest.fixture
def export(built, tmp_path, monkeypatch):
    """Exports the shared home, which the test must not change."""
    monkeypatch.setattr("sa_pipeline.exports.export.match_voices", corpus.match_by_name)
    return corpus.Exporter(*built, tmp_path / "sets" / "out")


@pytest.fixture
def own(export, tmp_path):
    """Exports the same home, and undoes the test's changes. A copy would need a new catalog."""
    shutil.copytree(export.home.root, tmp_path / "saved")
    yield export
    shutil.rmtree(export.home.root)
    shutil.move(tmp_path / "saved", export.home.root)
