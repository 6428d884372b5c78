"""Reading sentence pairs from the files that people have. `tulkki.corpus.sources` is the way in."""
