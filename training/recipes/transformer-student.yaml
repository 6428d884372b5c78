description: A small Transformer with one decoder layer, to learn from a teacher (Kim et al. 2019)
extends: transformer
beam: 2
fairseq: {decoder_layers: 1, feed_forward: 512}
scale: {width: 0.75, dropout: 0.5, r_drop: 0}
