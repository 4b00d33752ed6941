"""A recurrent encoder-decoder and language model for `sweep`."""
