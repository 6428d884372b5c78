description: Two GRU layers with additive attention, on words with skip-gram vectors (Nath, Kumbhar and Khoa)
extends: gru-1
model: {encoder_layers: 2, decoder_layers: 2}
