"""From a corpus to a model that translates. The training itself runs in a child process."""
