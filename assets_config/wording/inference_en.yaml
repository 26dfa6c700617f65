sentence: "[in this {recording}, ]{speaker} {move}[ {act}][, {theme}][, and sounds {emotion}]{sequel}"
recording: "{kind}[ about {topic}]"
monologue: monologue
dialogue: two-person conversation
discussion: group conversation
given_kind: "{kind} recording"
main_speaker: "{speaker}, who talks the most,"
# The move, by what came before.
speaks: says something
speaks_briefly: says a few words
asks: asks a question
is_whole: takes the only turn
opens: speaks first
continues: carries on from their previous remark
finishes_sentence: carries on with an unfinished sentence
resumes: resumes after a pause
follows_own_question: follows up on their own question
replies: "responds to {other}'s question[ {question}]"
takes_over: takes over from {other}
interjects: puts in a brief word while {other} has the floor
overlaps: comes in before {other} has finished
breaks_silence: speaks up a while after {other} has stopped
and_asks: and asks a question
theme: "mentioning {keywords} (a recurring subject)"
# The sequel, by what comes next, with the mark that joins it on.
closes: "; nobody speaks after this"
keeps_turn: ", then keeps talking"
yields: "; {other} speaks next"
is_answered: "; {other} then responds"
is_overlapped: "; {other} starts talking before the end"
