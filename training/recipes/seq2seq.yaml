description: Deep LSTM on the reversed source, without attention (Sutskever, Vinyals and Le 2014)
extends: bahdanau-gru
model:
  cell: lstm
  encoder_layers: 2
  decoder_layers: 2
  bidirectional_layers: 0
  reverse_source: true
  decoder: sutskever
published: {width: 1000, encoder_layers: 4, decoder_layers: 4, vocabulary: 80000}
shape: [width, encoder_layers, decoder_layers]
