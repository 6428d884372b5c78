description: GRU with one fixed context vector (Cho et al. 2014)
extends: bahdanau-gru
model: {bidirectional_layers: 0, attention: fixed}
published: {width: 1000, vocabulary: 15000}
