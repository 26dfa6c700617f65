# ../en/speech_acts.yaml explains the cues.
lead_ins: (?:嗯|呃|啊|哦|咁)
lead_outs: (?:啊|呀|啦|喇|晒)
cues:
  - greets: ^(?:你好|大家好|早晨)$(?!\?)
  - thanks: ^多谢
  - apologises: ^(?:对唔住|唔好意思)$
  - parts: ^(?:拜拜|再见)$
