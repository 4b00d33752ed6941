"""From the files that people have to arrays of token ids."""
