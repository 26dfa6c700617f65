"""The other side of `benchmarks.speed`: faster-whisper alone, importing nothing of ours."""

import argparse

from faster_whisper import BatchedInferencePipeline, WhisperModel


def main(
    mode: str, files: list[str], models: list[str], threads: int, language: str | None
) -> None:
    loaded = {
        model: WhisperModel(model, "cpu", compute_type="int8", cpu_threads=threads)
        for model in set(models)
    }
    for file, model in zip(files, models, strict=True):
        whisper = loaded[model]
        if mode == "batched":
            batched = BatchedInferencePipeline(whisper)
            segments, _ = batched.transcribe(file, language, beam_size=1, word_timestamps=True)
        else:
            segments, _ = whisper.transcribe(file, language)
        print(file, "".join(segment.text for segment in segments))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["batched", "default"])
    parser.add_argument("files", nargs="+")
    parser.add_argument("--models", nargs="+", required=True, help="each file's CTranslate2 folder")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--language")
    main(**vars(parser.parse_args()))
