# The words of contextual_inference; inference_en.yaml explains the keys.
sentence: "[在这段{recording}中，]{speaker}{doing}[，提到{subject}]"
recording: "[关于{topic}的][{kind}]录音"
and_lastly: ，并

acts:
  asks: "[就{subject}提问|提出一个问题]"
  asks_again: 请对方再说一遍
  checks: 向对方求证
  requests: "[就{subject}]提出请求"
  wants: 说明自己的需求
  thanks: 表示感谢
  apologises: 表示歉意
  greets: 打招呼
  welcomes: 表示欢迎
  introduces: 作自我介绍
  agrees: 表示认同
  disagrees: 表示不同意
  declines: 婉言谢绝
  acknowledges: 简短应答
  parts: 道别

question: "{other}的提问[{quotation}]"
request: "{other}的请求"
answers: 回答{turn}
responds: 回应{turn}

continues: 接着往下说
follows: 在{turn}之后开口
speaks: "[提到{subject}|在说话]"
