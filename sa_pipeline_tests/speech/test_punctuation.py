from sa_pipeline.schema.speech import Turn, Word
from sa_pipeline.speech.punctuation import with_words
from sa_pipeline_tests.speech.fakes import activity_of


def test_a_comma_follows_a_particle_whose_times_ran_into_the_pause():
    words = [Word("可控", 0, 500), Word("的", 1100, 1300), Word("机制", 1300, 2000)]
    activity = activity_of(2000, [(0, 700), (1150, 2000)])
    assert with_words(Turn(0, 2000, language="zh"), words, activity).text == "可控的，机制。"
