description: A gate between the source's and the target's context (Tu et al. 2017)
extends: bahdanau-gru
model: {context_gate: true}
