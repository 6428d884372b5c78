"""From the files that people have to a clean, split corpus."""
