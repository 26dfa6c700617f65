"""The backend `transcriptions` against `transformers serve`, with whisper-tiny's real weights."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from rapidfuzz.distance import Levenshtein

from sa_pipeline.languages.text import bare
from sa_pipeline.schema.speech import Turn
from sa_pipeline.store.home import Home
from sa_pipeline_tests import fakes
from sa_pipeline_tests.served.scenes import Run, conversation, write_wav
from sa_pipeline_tests.shared import TINY_WHISPER

MAX_ERROR_RATE = 0.05


@contextmanager
def transformers_server(python, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [python, "-m", "transformers.cli.transformers", "serve", "--host", "127.0.0.1"]
    command += ["--port", port, "--device", "cpu", "--dtype", "float32", "--log-level", "info"]
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
    try:
        while "Uvicorn running" not in log.read_text(errors="replace"):
            assert process.poll() is None, f"transformers serve ended: see {log}"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def check_transcriptions(python, scratch, log):
    script = conversation()
    source = write_wav(scratch / "two_voices.wav", script)
    turns = [Turn(t["start_time"], t["end_time"], t["speaker_id"]) for t in script.turns]
    hints = {"timeline": tuple(turns), "language": "en", "vocabulary": ("bakery",)}
    with transformers_server(python, log) as url:
        served = {"backend": "transcriptions", "base_url": url, "model": TINY_WHISPER}
        settings = fakes.SETTINGS | {f"transcript.{key}": value for key, value in served.items()}
        # The fake timeline gives every turn the same wrong draft.
        done = Run(Home.locate(scratch / "recognised"), source, settings, "cpu", **hints)
        print("doctor:", done.engine.adapters.get("transcript").check())
        rows = done.to("transcripts").rows("transcripts")
        heard = [row.text if row.outcome == "corrected" else row.rejected_text for row in rows]
        print("transcriptions:", json.dumps(heard))
        said = bare("".join(turn["text"] for turn in script.turns))
        error_rate = Levenshtein.distance(said, bare("".join(heard))) / len(said)
        print(f"character error rate: {error_rate:.1%}")
        assert error_rate <= MAX_ERROR_RATE

        served["backend"] = "openai"
        settings = fakes.SETTINGS | {f"timeline.{key}": value for key, value in served.items()}
        mistaken = Run(Home.locate(scratch / "mistaken"), source, settings, "cpu")
        failure = str(mistaken.engine.run(mistaken.recording_id, "timelines").failure)
        print("as a timeline:", failure)
        assert "transcript.backend=transcriptions" in failure
