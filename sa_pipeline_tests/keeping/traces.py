"""What is left of a person anywhere in a folder."""

import io

import polars as pl
import soundfile


def files_holding(folder, *words):
    """Every byte counts, and so does every value that Parquet has compressed."""
    found = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        contents = path.read_bytes()
        if contents.startswith(b"PAR1") and contents.endswith(b"PAR1"):
            contents += pl.read_parquet(io.BytesIO(contents)).write_ndjson().encode()
        if any(word.encode() in contents for word in words):
            found.append(path.relative_to(folder).as_posix())
    return found


def heard(path, start_ms, end_ms):
    """For each channel, whether any sample there is not zero."""
    samples, rate = soundfile.read(path, always_2d=True)
    return samples[start_ms * rate // 1000 : end_ms * rate // 1000].any(axis=0).tolist()
