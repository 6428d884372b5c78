description: Bidirectional LSTM of 4+4 layers with additive attention (Britz et al. 2017)
extends: bahdanau-gru
model:
  cell: lstm
  encoder_layers: 4
  decoder_layers: 4
  bidirectional_layers: 4
  residual: true
  decoder: luong
  input_feeding: true
published: {width: 512, vocabulary: 32000}
