"""The other side of `benchmarks.speed`: faster-whisper alone, importing nothing of ours."""

import argparse

from faster_whisper import BatchedInferencePipeline, WhisperModel


def main(mode: str, files: list[str], model: str, threads: int, language: str | None) -> None:
    whisper = WhisperModel(model, "cpu", compute_type="int8", cpu_threads=threads)
    batched = BatchedInferencePipeline(whisper)
    for file in files:
        if mode == "batched":
            segments, _ = batched.transcribe(file, language, beam_size=1, word_timestamps=True)
        else:
            segments, _ = whisper.transcribe(file, language)
        print(file, "".join(segment.text for segment in segments))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["batched", "default"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--model", required=True, help="a folder in CTranslate2's format")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--language")
    main(**vars(parser.parse_args()))
