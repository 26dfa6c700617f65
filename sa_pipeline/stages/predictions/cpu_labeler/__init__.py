"""The `cpu` labeler: measurements and small heads, put into words."""

from sa_pipeline.stages.predictions.cpu_labeler.labeler import load

__all__ = ["load"]
