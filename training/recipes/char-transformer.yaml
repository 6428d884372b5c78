description: The default Transformer on characters (Vaswani et al. 2017)
extends: transformer
units: char
# About as many sentences a batch as with subwords.
scale: {max_tokens: 3, dropout: 0.5, r_drop: 0}
