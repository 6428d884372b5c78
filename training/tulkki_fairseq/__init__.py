"""The fairseq plug-in, and the programs that train and decode with it."""

from tulkki_fairseq.compat import import_fairseq

import_fairseq()

# Importing these registers them with fairseq.
from tulkki_fairseq import convs2s, loss, rmsprop, schedule, shampoo, task, transformer  # noqa: E402, F401
from tulkki_fairseq.rnn import model  # noqa: E402, F401
