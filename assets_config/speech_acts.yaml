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
abbreviations: [mr, mrs, ms, dr, st, prof, vs]

languages:
  en:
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

  zh:
    lead_ins: (?:嗯|呃|啊|哦|噢|哎|诶|唉|那个|那么|那|然后|所以|好的?(?=[谢再拜]))
    lead_outs: (?:啊|呀|哈|哦|啦|了|嘛|老师|大家|各位)
    cues:
      - acknowledges: \A[哦噢啊嗯,]*(?:(?:好的?|好嘞|行|嗯嗯|知道了|明白了?|收到)[啊呀,.]*)+\Z
      - nothing: (?:(?:他|她|们|人家|有人)(?:就|还|又|都|也)?(?:[跟对和][我你他她]们?)?(?:说|问)|说道|问道|心想|说了?一?[声句])~
      - nothing: ^_(?:难道|岂|何必|何尝|何苦|凭什么|谁知道|谁说|怎么可能|怎么能|哪有|有什么(?:用|好|了不起)|不是[^,.?]+吗|不就[^,.?]+吗)~
      - nothing: (?:不知道?|不清楚|不确定|不管|无论|不论|取决于|看看|看一?下|想想|考虑|搞不[清懂]|忘了)(?![^,.?]*吗)[^,.?]*
      # A tag such as 知道吗 only rounds off what was said.
      - nothing: (?<=[^.?][了啊呀吧,.])(?:你?(?:知道|懂|明白)|好)吗[^,.?]{0,2}\??
      - nothing: ^你(?:知道|懂)[吗吧]\??|没有?什么|什么的|什么什么|那什么|不怎么|(?:不用|不必|别|不要)(?:说)?(?:谢谢?|道歉|对不起)
      - nothing: (?:知道|明白|清楚|记得|告诉|就是)(?=[^,.?]*(?:什么|啥|怎么|哪|谁|多少))[^,.?吗]*(?![^,.])
      - asks_again: \A^(?:什么|啥|啊)\?[,.?]*\Z|^你?(?:刚才)?说(?:什么|啥)$\??|^(?:请|麻烦|能不能|能|可以|你|您)*再(?:说|讲)一[遍次下]~
      - greets: ^(?:老师|喂)?(?:[你您]们?好|大家好|老师好|同学们好|(?:大家|各位)?(?:早上|上午|中午|下午|晚上)好|早安|哈喽)$(?!\?)|\A^(?:您好|大家好)|\A^你好(?=我|请)
      - welcomes: ^欢迎(?:大家|各位|[你您]们?|来到|收[听看]|光临|回来)
      - introduces: ^我的名字[叫是]|^我叫(?![你您他她我了的过不着人个一车醒])[^,.?]{2,3}$|^我姓
      - declines: ^不(?:用|要|必)?了,?谢谢$
      - thanks: (?<![声句说])谢谢(?![也都])(?:[你您]们?)?|^(?:我们?)?(?:非常|十分|特别|再次|衷心)?(?:感谢(?![信词])|多谢)|^(?:太感谢|谢)[了啦]$
      - apologises: ^(?:真的?是?|实在是?|非常|很|十分)?(?:对不起|不好意思)(?:$|(?=我|刚|打扰|让))|^我?(?:真的?|实在|非常|很|十分)*抱歉|^我向[你您]们?道歉
      - parts: (?:^|老师|大家|同学们)(?:再见|拜拜|晚安|(?:明天|下次|下期|回头)再?见)+$
      - agrees: \A^(?:对{2,}|(?:对[啊呀的]?|是的|是[啊呀]|没错|确实)$(?!\?))|^(?:我(?:也|完全)?同意|你说[得的]对|我也(?:这么)?觉得)$(?!\?)
      - disagrees: ^我不(?:同意|这么认为|这么觉得)$(?!\?)
      - stalls: \A^(?:让?我想一?[想下]|我看一?[看下])
      - says_yes_or_no: \A^(?:不是|不对|没有|不行|不能|不会|可以|当然|是|有|能|会|行|嗯)$(?!\?)
      - requests: ^(?:请(?![问了客假的来过到求教愿帖柬示])|麻烦[你您]们?(?![了啦])|[你您]?(?:能不能|可不可以|可以|能)(?:帮|给)我|你?帮我(?![的们]|[^,.?]*了)|拜托[你您])~
      - requests: ^(?:老师|你|您)?(?:稍等(?:一下)?|等我?一[下会]儿?|等等我)$|(?:求求[你您了]|快点儿?吧)|^你?(?:不要|别)(?:再|这么|那么)[^,.?]+
      - wants: ^我(?:想要(?![是不])|想(?:买|去|订|办|查|预约))
      - asks: ^_(?:(?<!干)吗(?!啡)|(?<![什怎这那多要])么$)\??
      - asks_openly: ^_(?:为什么|为啥|什么|啥|怎么|哪|谁|多少|多久|几[个点岁号]|干嘛|如何)_\?
      # These words also mean "any" or "some", so without a mark they must open or end the clause.
      - asks_openly: ^(?:请问|为什么|[你您]们?(?:为什么|为啥|怎么))(?![^,.?]*(?:都|也|并|重要|我|不知|因为))_$\??|^_(?:[你您]|这|那)[^,.?]{0,6}(?:是什么|是啥|是谁|干什么|干嘛|在哪[里儿]?|怎么样|多少钱?)呢?$\??|^[你您]们?呢$\??
      - asks: ^(?![^.?]*,[^.?]*\.)(?:(?:[你您]们?|我们|这个?)[^,.?]{0,2})?(?:是不是|有没有|能不能|可不可以|要不要|会不会)(?![^,.?]*(?:[都也就的]|重要))_$\??|^_(?:对不对|好不好|行不行)(?:\?|\.?\Z)
      - checks: ^[^,.?]{2,}(?:是吧|对吧)(?:\?|[,.]*\Z)
      - nothing: ^(?:是吧|对吧|啊|嗯|哦)\?
      - stalls: \A(?:[嗯呃啊哦哈呵][,.]*)+\Z

  yue:
    lead_ins: (?:嗯|呃|啊|哦|咁)
    lead_outs: (?:啊|呀|啦|喇|晒)
    cues:
      - greets: ^(?:你好|大家好|早晨)$(?!\?)
      - thanks: ^多谢
      - apologises: ^(?:对唔住|唔好意思)$
      - parts: ^(?:拜拜|再见)$
