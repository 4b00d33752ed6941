"""Studies on disk. Only this package knows how Optuna stores them."""
