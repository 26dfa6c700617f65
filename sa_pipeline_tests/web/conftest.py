import shutil

import pytest
from click.testing import CliRunner

from sa_pipeline.cli.main import main
from sa_pipeline.store.home import Home
from sa_pipeline_tests.web import scene


@pytest.fixture(scope="session")
def built_home(tmp_path_factory, blank_dagster_dir):
    return scene.build(tmp_path_factory.mktemp("review"), blank_dagster_dir)


@pytest.fixture(scope="session")
def reading(built_home):
    """For tests that change nothing."""
    with scene.opened(built_home) as page:
        yield page


@pytest.fixture
def own_home(built_home, tmp_path):
    """A copy, where SA_HOME points."""
    return Home.locate(shutil.copytree(built_home.root, tmp_path / "home"))


@pytest.fixture
def page(own_home):
    with scene.opened(own_home) as page:
        yield page


@pytest.fixture
def command(own_home):
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
