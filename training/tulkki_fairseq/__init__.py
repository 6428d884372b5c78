"""The fairseq plug-in, and the programs that train and decode with it."""
