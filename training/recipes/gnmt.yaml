description: Residual LSTM stacks that attend from the lowest decoder layer (Wu et al. 2016)
extends: bahdanau-gru
model:
  cell: lstm
  encoder_layers: 4
  decoder_layers: 4
  bidirectional_layers: 1
  residual: true
  readout: state
published: {width: 1024, encoder_layers: 8, decoder_layers: 8, vocabulary: 32000}
shape: [width, encoder_layers, decoder_layers]
