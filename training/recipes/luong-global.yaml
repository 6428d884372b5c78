description: LSTM with global attention and input feeding (Luong, Pham and Manning 2015)
extends: seq2seq
model:
  decoder: luong
  input_feeding: true
  score: dot  # or general, or concat
published: {vocabulary: 50000}
