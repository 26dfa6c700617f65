"""Opens a model in ONNX Runtime, on the CPU."""

from pathlib import Path
from typing import Any

from sa_pipeline.errors import ModelError


def open_session(path: Path, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads, options.intra_op_num_threads = 1, threads
    # Idle threads would spin on the cores that the next model needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # the runtime's errors share no narrower base
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"{path} is not an ONNX model that can run here ({cause})") from error
