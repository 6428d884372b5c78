"""The fairseq plug-in, and the programs that train and decode with it."""

from tulkki_fairseq.compat import import_fairseq

import_fairseq()

# Importing these registers them with fairseq.
from tulkki_fairseq import loss, rnn, schedule, shampoo, task, transformer  # noqa: E402, F401
