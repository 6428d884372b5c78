description: One GRU layer with additive attention, on words with skip-gram vectors (Nath, Kumbhar and Khoa)
extends: bahdanau-gru
units: word
embeddings: skipgram
model: {bidirectional_layers: 0}
published: {}
