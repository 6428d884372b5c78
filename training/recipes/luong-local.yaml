description: LSTM with attention in a predicted window, and input feeding (Luong, Pham and Manning 2015)
extends: luong-global
model:
  attention: predictive  # or monotonic
  score: general
  window: 10
