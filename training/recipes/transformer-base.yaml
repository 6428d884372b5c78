description: The base Transformer's 6+6 layers and 8 heads, with pre-norm (Vaswani et al. 2017)
extends: transformer
fairseq: {encoder_layers: 6, decoder_layers: 6, heads: 8}
