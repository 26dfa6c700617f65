# The words of contextual_inference. Templates work as in en.yaml.
sentence: "[in this {recording}, ]{speaker} {doing}[, mentioning {subject}]"
recording: "[{kind} ]recording[ about {topic}]"
and_lastly: " and "

# The speaker's own acts. Each spoken language's speech_acts.yaml has their cues.
acts:
  asks: "[asks about {subject}|asks a question]"
  asks_again: asks to hear something again
  checks: asks for confirmation
  requests: "makes a request[ about {subject}]"
  wants: says what they want
  thanks: gives thanks
  apologises: apologises
  greets: says hello
  welcomes: gives a welcome
  introduces: introduces themselves
  agrees: agrees
  disagrees: disagrees
  declines: politely declines
  acknowledges: gives a brief acknowledgement
  parts: says goodbye

# What they reply to. An export finds the quotation by the words of `question` around it.
question: "{other}'s question[ {quotation}]"
request: "{other}'s request"
answers: answers {turn}
responds: responds to {turn}

# Where the words show none of that.
continues: carries on talking
follows: speaks after {turn}
speaks: "[mentions {subject}|says something]"
