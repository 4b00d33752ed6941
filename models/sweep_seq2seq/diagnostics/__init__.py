"""Quick tests of a corpus and a configuration, before hours are spent on them."""
