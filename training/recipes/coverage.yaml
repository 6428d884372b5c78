description: Attention that remembers what it has translated (Tu et al. 2016)
extends: bahdanau-gru
model: {attention: coverage}
