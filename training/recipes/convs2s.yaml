description: Convolutions with gated linear units, and attention in each decoder layer (Gehring et al. 2017)
extends: bahdanau-gru
model: {arch: convs2s, encoder_layers: 4, decoder_layers: 3, kernel: 3}
published: {width: 512, encoder_layers: 20, decoder_layers: 20, vocabulary: 40000}
shape: [width, encoder_layers, decoder_layers]
