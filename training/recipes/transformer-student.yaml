description: A small Transformer with one decoder layer, to learn from a teacher
extends: transformer
beam: 2
published: {}
fairseq: {decoder_layers: 1, feed_forward: 512}
scale: {width: 0.75, dropout: 0.5, r_drop: 0}
