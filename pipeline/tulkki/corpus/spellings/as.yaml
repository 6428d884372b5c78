# Assamese.
replace:
  - {find: "\u09A4\u09CD\u200D", write: ৎ}  # as it was typed before Unicode had the letter
  - {find: "\u0985\u09BE", write: আ}
  - {find: "\u09F7", write: ।}  # a currency numerator, which looks like the danda
  # In a conjunct, Bengali র and Assamese ৰ look the same.
  - {find: "র(?:(?<=\u09CD.)|(?=\u200D?\u09CD))", write: ৰ}
  # The apostrophe of হ’ল. One that closes a quotation stays as it is.
  - find: |-
      (?x) ['ʼ‘`] (?<=\p{Bengali}.) (?: (?=\p{Bengali}) | (?<=ʼ) | (?<!(?<!\w)['‘`][^'‘`]+.)(?<=\p{L}') )
    write: ’
neighbours:
  bn: 'র'
native: '(?<!\u09CD)ৰ(?!\u09CD)|ৱ'
