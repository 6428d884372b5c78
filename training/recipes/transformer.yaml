description: Transformer sized to the corpus (Vaswani et al. 2017)
model: {arch: packed_transformer}
fairseq: {clip_norm: 1.0, label_smoothing: 0.1, heads: 4}
# Shampoo's `lr` and `weight_decay` are in the table.
optimisers:
  shampoo: {matrix_lr: 0.012}
  adam: {lr: 0.002, adam_betas: "(0.9, 0.98)", weight_decay: 0.0}
  adadelta: {lr: 1.0, adadelta_rho: 0.95, weight_decay: 0.0}
  rmsprop: {lr: 0.001, weight_decay: 0.0}
  sgd: {lr: 0.5, weight_decay: 0.0}
published:
  {width: 512, feed_forward: 2048, heads: 8, encoder_layers: 6, decoder_layers: 6, dropout: 0.1, vocabulary: 37000}
# A child takes these from its parent.
shape: [width, feed_forward, heads, encoder_layers, decoder_layers]
# It multiplies these settings. Whole words start better from alignments than their parts do, and at the full rate
# a child forgets what its parent knew.
child: {vocabulary: 1.5, updates: 0.25, matrix_lr: 0.17, r_drop: 0, weight_decay: 0}
# The last row that the corpus reaches applies. Columns after `updates` are fairseq's options.
sizes:
  columns:
    [pairs, vocabulary, updates, max_tokens, lr, dropout, r_drop, weight_decay,
     width, feed_forward, encoder_layers, decoder_layers]
  rows:
    - [     0,  1000,  3000,  512, 0.003, 0.3, 1.5, 0.00, 128,  512, 2, 2]
    - [  1500,  2000,  4000, 1024, 0.003, 0.3, 1.5, 0.00, 256,  512, 2, 2]
    - [ 10000,  4000,  9000, 2048, 0.006, 0.2, 3.0, 0.04, 256, 1024, 3, 3]
    - [100000,  8000, 15000, 4096, 0.006, 0.1, 0.0, 0.00, 256, 1024, 4, 3]
    - [400000, 16000, 30000, 8192, 0.004, 0.1, 0.0, 0.00, 512, 2048, 6, 3]
