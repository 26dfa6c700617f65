"""A model's file from its makers, checked and kept in the cache."""

from pathlib import Path

from sa_pipeline.errors import ModelError
from sa_pipeline.models import hub


def download(url: str, sha256: str, backend: str, stage: str) -> Path:
    import pooch

    folder = hub.cache_dir() / backend
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", url.rpartition("/")[2], folder))
    except ValueError as error:
        cause = f"its SHA-256 is not {sha256}"
        raise ModelError(f"{url} did not give the released checkpoint: {cause}") from error
    except OSError as error:
        raise ModelError(
            f"cannot download {url} into {folder} ({error}): "
            f"fetch it another way, and set {stage}.model to the file"
        ) from error
