from sa_pipeline.schema.speech import Word
from sa_pipeline.speech.activity import Span
from sa_pipeline.speech.punctuation import _punctuated


def test_a_comma_follows_a_particle_whose_times_ran_into_the_pause():
    words = [Word("可控", 0, 500), Word("的", 1100, 1300), Word("机制", 1300, 2000)]
    marked = _punctuated(words, [Span(0, 700), Span(1150, 2000)])
    assert "".join(word.text for word in marked) == "可控的，机制。"
