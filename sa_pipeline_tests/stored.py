"""What a home holds, read past the JSON files and the catalog."""

from sa_pipeline.schema.tables import ANNOTATIONS
from sa_pipeline.store.pointer import read_pointer
from sa_pipeline.store.results import read_frame


def final_records(home, recording_id):
    info = read_pointer(home, recording_id).results[ANNOTATIONS.name]
    return read_frame(home, recording_id, info).to_dicts()
