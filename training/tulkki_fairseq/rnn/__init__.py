"""One recurrent encoder and decoder. The designs of the literature are its settings."""
