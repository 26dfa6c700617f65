# The words that show what a speaker is doing. Each cue is a regular expression on the text in lower
# case and simplified script, with no marks but , . and ?
#
#   ^  a clause begins, perhaps with `lead_ins`      \A  the turn begins
#   $  a clause ends, perhaps with `lead_outs`       \Z  the turn ends
#   ~  the rest of the sentence, with its mark       _   any words within the clause
#
# Cues are tried in order. What one matches is hidden from the later ones, and ends a clause for them.
# So `nothing`, which is never told, comes ahead of a cue that its words would mislead.
# In every language, a question mark that no cue has taken is a question.

# The languages whose cues read a text in this one, in order. By default, its own alone.
read_by: [en, zh]
lead_ins: (?:uh+|um+|er|oh|ah|hm+|well|so|and|but|now|then|okay|ok|alright|all right)\b
lead_outs: (?:sir|madam|ma'am|guys|everyone|everybody|all|then|again|now|though|please)\b
cues:
  - stalls: \A(?:(?:uh+|um+|er|oh|hm+|well)\b[ ,.]*)+\Z
  - acknowledges: \A(?:(?:okay|ok|alright|all right|i see|got it|uh[ -]huh|mm[ -]?hmm?|oh)\b[ ,.]*)*(?:okay|ok|alright|all right|i see|got it|uh[ -]huh|mm[ -]?hmm?)[ ,.]*\Z
  # Other people's words, and questions that are only talked about.
  - nothing: \b(?:said|says|saying|(?:people|they|some) say|asked|asks|wonder|wondering|told \w+|wondered|replied|shouted|cried|(?:was|were) like)\b~
  - nothing: \b(?:to|not|never|n't|without) (?:thank|apologi[sz]e)\b|\bsay (?:good ?)?bye\b|\bthanks to\b|\bthanks? (?:god|goodness|heavens?)\b|\bthanks for nothing\b
  - nothing: ^(?:who (?:knows|cares|knew)|why not|why bother|guess what|you know what|how (?:dare|could) you|can you (?:believe|imagine)|are you kidding|what the (?:hell|heck)|wouldn't you know)\b~
  - asks_again: >-
      \A^(?:(?:i'm )?sorry|pardon(?: me)?|excuse me|what|huh|come again)\?[ ,.?]*\Z
  - asks_again: (?:\A^(?:i'm )?sorry[ ,?]*)?(?:\b(?:can|could|would) you (?:please )?(?:repeat|say (?:that|it) again)|^what (?:was that|did you say)$)~
  - nothing: ^(?:you know|right|okay|ok|yeah|huh|eh|see|please|sorry|excuse me)\?
  - greets: ^(?:hello|hi|hey there)\b(?![- ](?:fi|tech|world|kitty))\??|^good (?:morning|afternoon|evening)$|^(?:nice|pleased|good) to meet you\b
  - welcomes: ^welcome (?:back|to)\b
  - introduces: >-
      \bmy name(?: is|'s) (?!not\b|on\b|in\b)\w+(?: \w+(?=$| (?:i|how|and)\b))?
  - declines: ^no,? thank(?:s| you)$
  - thanks: >-
      (?<!\ba )(?<!\bno )\bthank you\b(?! (?:notes?|cards?|letters?|gifts?))(?: (?:so|very) much)?(?: for \w+)?|^(?:many )?thanks\b(?: a lot| so much)?|^i (?:really )?appreciate (?:it|that|your)\b
  - apologises: ^(?:(?:i'm|i am|we're|we are) )?(?:(?:so|very|really|terribly) )?sorry(?:$| (?:about that|for (?!you|him|her|them)|to (?:keep|bother|interrupt)|i'm late))|\b(?:i|we) (?:do )?apologi[sz]e\b|^my (?:apologies|bad|mistake)$
  - parts: >-
      (?:\b(?:good ?bye|bye)\b[ ,.-]*)+\Z|^(?:good ?bye|bye(?:[ -]bye)?|good night|take care|see you(?: later| soon| tomorrow)?)$|(?:^|(?<!did )(?<!do )\byou )have a (?:great|good|nice|wonderful) (?:day|evening|night|weekend|one)\b
  - agrees: ^i (?:totally |completely )?agree\b|^(?:you're|you are|that's|that is) (?:absolutely )?(?:right|true|correct)$(?!\?)|\A^exactly$(?!\?)
  - disagrees: ^i (?:disagree|don't agree|do not agree)\b|^(?:that's|that is) not (?:true|right)$(?!\?)
  - stalls: \A^(?:i (?:don't|do not) know|i'm not sure|let me (?:see|think|check)|good question)\b
  - says_yes_or_no: \A^(?:yes|yeah|yep|nope|sure|of course|no(?! (?:one|matter|longer|doubt|wonder)\b))\b(?!\?)
  - requests: ^(?:(?:can|could|would|will) you please|(?:can|could) you (?:help|send|give|show|check|pass|bring|put|open|close|turn|wait|hold|spell|confirm)|would you mind|(?:can|could|may) i (?:please )?(?:have|get)|please (?!\w+ly\b)\w+|i need you to|i'd like you to)\b~
  - requests: ^(?:(?:hold|hang) on|(?:just |wait )(?:a|one) (?:moment|second|minute|sec)|one moment)$
  - wants: >-
      \bi(?: would|'d) like (?:to|an?)\b(?! (?:think|say|believe|thank)\b)|^i (?:need|want) to\b(?! (?:say|thank)\b)
  # Without a question mark, only the order of the words shows a question.
  - asks_openly: >-
      ^(?:what(?: (?:time|day|kind of \w+|else))?|\Awho|where|when|why|how(?: (?:much|many \w+|long|often|old))?)(?:'s| is| are| was| were) (?:the|your|my|this|that|it|you|they|we|he|she)\b~
  - asks_openly: >-
      (?:^(?:what|which|who|where|when|why|how)(?: (?!(?:i|you|we|they|he|she|it|a|an)\b)\w+){0,2}|\bhow) (?:do|does|did|can|could|may|would|will|should) (?:i|you|we|they|he|she)\b~
  - asks_openly: ^(?:what|which|who|where|when|why|how)\b[^,.?]*\?
  - asks: ^(?:(?:is|are|was) there|(?:is|does) (?:it|that|this|he|she)|(?:are|do|did|have|can|would|will) you|(?:can|may|shall) (?:i|we))\b(?![^.?]*\.)~
  - asks: ^(?:(?:is|are) there|(?:are|do|did|have|would) you)\b~|(?<!there )\bis there any~
