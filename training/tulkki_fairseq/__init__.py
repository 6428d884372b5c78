"""The fairseq plug-in, and the programs that train and decode with it."""

import gc

from tulkki_fairseq.compat import import_fairseq

# Searching torch's modules for garbage, as they load and again at exit, would add a third to each start.
gc.disable()
import_fairseq()
gc.freeze()
gc.enable()

# Importing these registers them with fairseq.
from tulkki_fairseq import convs2s, loss, rmsprop, schedule, shampoo, task, transformer  # noqa: E402, F401
from tulkki_fairseq.rnn import model  # noqa: E402, F401
