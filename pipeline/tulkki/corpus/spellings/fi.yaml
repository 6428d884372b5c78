# Finnish.
replace:
  # The apostrophe of vaa’an and show’ssa.
  - {find: "['`´ʼ‘](?<=\\p{L}[aeiouwyäö].)(?=[aeiouyäö]|(?:n|ta|tä|h.n|ss[aä]|st[aä]|ll[aäe]|lt[aä])\\b)(?<!(?<!\\w)['‘`][^']+.)", write: ’}
neighbours:
  et: '[õü]'
