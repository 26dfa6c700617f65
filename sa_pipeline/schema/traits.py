"""What is measured of a segment beside the 15 fields. No agent labels or reviews these."""

Traits = dict[str, str | None]

TRAITS: dict[str, tuple[str, ...]] = {
    "channel": ("telephone", "narrow", "wide", "full"),
    "quality": ("poor", "fair", "good"),
    "loudness": ("quiet", "medium", "loud"),
    "effort": ("usual", "raised"),
    "hesitation": ("none", "slight", "marked"),
    "relative_pitch": ("lower", "usual", "higher"),
    "relative_speed": ("slower", "usual", "faster"),
    "relative_loudness": ("softer", "usual", "louder"),
}
"""Each one's classes, from the least up."""
RECORDING_TRAITS = ("channel", "quality", "loudness")
"""The others tell of the delivery."""


def unknown_traits() -> Traits:
    return dict.fromkeys(TRAITS)
