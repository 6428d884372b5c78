# Bengali.
replace:
  - {find: "\u09A4\u09CD\u200D", write: ৎ}  # as it was typed before Unicode had the letter
  - {find: "\u0985\u09BE", write: আ}
  - {find: "\u09F7", write: ।}  # a currency numerator, which looks like the danda
neighbours:
  as: '[ৰৱ]'
native: 'র'
