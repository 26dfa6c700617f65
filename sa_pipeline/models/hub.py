"""Where a named model lies, and which revision of it that is."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from sa_pipeline.errors import ModelError
from sa_pipeline.files import file_sha256, write_text


def cache_dir() -> Path:
    """Converted models live here, once per user."""
    return Path(os.environ.get("SA_CACHE") or user_cache_path("sa-pipeline"))


def split_name(model: str) -> tuple[str, str | None]:
    """Split `owner/name@revision`. A folder has no revision."""
    if Path(model).exists():
        return model, None
    name, _, revision = model.partition("@")
    return name, revision or None


def model_file(model: str, filename: str) -> Path:
    """One file of a folder or hub model. Once it is cached, the hub is not asked again."""
    name, revision = split_name(model)
    if Path(name).is_dir():
        if not (Path(name) / filename).is_file():
            raise ModelError(f"the model folder {name} has no {filename}")
        return Path(name) / filename

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(name, filename, revision=revision))
    except Exception as error:  # the hub's failures share no narrower base
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"cannot load the model {model!r}: there is no such folder, "
            f"and the hub did not give its {filename} ({cause})"
        ) from error


def revision_of(model: str, marker_file: str = "config.json") -> str:
    """The hub's commit, or a hash of the contents of a local file or folder."""
    path = Path(model)
    if not path.exists():
        return model_file(model, marker_file).parent.name
    files = [path] if path.is_file() else sorted(p for p in path.iterdir() if p.is_file())
    listing = "".join(f"{file.name}:{_remembered_hash(file)}\n" for file in files)
    return hashlib.sha256(listing.encode()).hexdigest()[:40]


def single_file(model: str, filename: str) -> Path:
    """For a model that is one file: that file, or `filename` in its folder or on the hub."""
    if Path(model).is_file():
        return Path(model)
    if model.endswith(Path(filename).suffix) and not Path(model).is_dir():
        raise ModelError(f"cannot load the model {model!r}: there is no such file")
    return model_file(model, filename)


def revision_of_file(model: str, filename: str) -> str:
    """As `revision_of`, for a model that is one file, which may lie deeper in its folder."""
    file = single_file(model, filename)
    if Path(model).exists():
        return revision_of(str(file))
    return file.parents[len(Path(filename).parts) - 1].name


def _remembered_hash(file: Path) -> str:
    # Weights run to gigabytes, and every command asks for their revision.
    stat = file.stat()
    state = f"{file.resolve()}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
    note = cache_dir() / "hashes" / hashlib.sha256(state.encode()).hexdigest()
    if not note.exists():
        write_text(note, file_sha256(file))
    return note.read_text()
