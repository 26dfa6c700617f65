"""How busy labeling keeps a server: `python -m sa_pipeline_tests.served.slot_occupancy`.

The real stages run on the sample conversation, repeated to the given length, against the test
server, which takes a fixed time a request. Occupancy is the time that the server spent on requests,
over its slots times the wall time of the whole `predictions` stage.
"""

import argparse
import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np

from sa_pipeline.schema.speech import Turn
from sa_pipeline.store.home import Home
from sa_pipeline_tests.served.scenes import (
    NO_LOCAL_MODELS,
    Run,
    addresses,
    conversation,
    repeated,
    write_wav,
)
from sa_pipeline_tests.served.server import RATE, FakeVllm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--seconds-per-request", type=float, default=1)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    laps = round(options.minutes * 60 * RATE / len(conversation().samples))
    script = repeated(conversation(), laps)
    # Faint noise makes each lap's bytes its own, or the answer cache would serve them.
    script.samples += np.random.default_rng(0).normal(0, 1e-4, len(script.samples))
    keys = ("start_time", "end_time", "speaker_id", "text", "language")
    timeline = tuple(Turn(*(turn[key] for key in keys)) for turn in script.turns)
    print(f"{len(script.samples) / RATE:.0f} s of audio, {len(timeline)} segments")

    shares = []
    with tempfile.TemporaryDirectory() as folder:
        server = FakeVllm()
        server.delay_s = options.seconds_per_request
        # In a process of its own, as a real one is, so that it takes no turns at our interpreter.
        multiprocessing.get_context("fork").Process(
            target=server.serve_forever, daemon=True
        ).start()
        home, source = (
            Home.locate(Path(folder, "home")),
            write_wav(Path(folder, "long.wav"), script),
        )
        settings = addresses(server.url) | NO_LOCAL_MODELS
        for number in range(options.runs):
            # A new temperature makes labeling stale, and nothing before it.
            own = {
                "labeling.concurrency": options.concurrency,
                "labeling.temperature": number / 100,
            }
            run = Run(home, source, settings | own, timeline=timeline).to("contracts")
            run.engine.adapters.get("labeling")
            cpu_before = time.process_time()
            stage = run.to("predictions").outcome.results["predictions"]
            assert "cached_answers" not in stage.counts and "failed_requests" not in stage.counts
            requests = int(stage.counts["requests"])
            busy_s = requests * options.seconds_per_request
            shares.append(busy_s / (options.concurrency * stage.seconds))
            print(
                f"{requests} requests in {stage.seconds:.1f} s: {shares[-1]:.1%} of "
                f"{options.concurrency} slots busy; {time.process_time() - cpu_before:.1f} CPU s"
            )
    print(f"median {np.median(shares):.1%}")


if __name__ == "__main__":
    main()
