description: Two GRU layers and a bidirectional encoder, on words with skip-gram vectors (Nath, Kumbhar and Khoa)
extends: gru-2
model: {bidirectional_layers: 2}
