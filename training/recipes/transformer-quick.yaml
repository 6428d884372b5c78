description: A shallow Transformer on small batches, for budgets of a minute or two
extends: transformer
fairseq: {encoder_layers: 2, decoder_layers: 2, feed_forward: 512, max_tokens: 1024}
