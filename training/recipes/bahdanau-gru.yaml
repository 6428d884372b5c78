description: Bidirectional GRU with additive attention (Bahdanau, Cho and Bengio 2015)
model: {arch: attention_rnn}
fairseq: {clip_norm: 1.0, label_smoothing: 0.1}
# Rates stand here, so that a system can choose another optimiser.
optimisers:
  shampoo: {lr: 0.004, matrix_lr: 0.01}
  adam: {lr: 0.002, adam_betas: "(0.9, 0.98)"}
  adadelta: {lr: 1.0, adadelta_rho: 0.95}
  rmsprop: {lr: 0.001}
  sgd: {lr: 1.0}
published: {width: 1000, vocabulary: 30000}
shape: [width]
child: {vocabulary: 1.5, updates: 0.4, matrix_lr: 0.25}
sizes:
  columns: [pairs, vocabulary, updates, max_tokens, dropout, width]
  rows:
    - [     0,  1000,   600,  512, 0.3, 128]
    - [  1500,  2000,  1500, 1024, 0.3, 256]
    - [ 10000,  4000,  6000, 2048, 0.2, 256]
    - [100000,  8000, 15000, 4096, 0.2, 512]
    - [400000, 16000, 30000, 8192, 0.1, 512]
