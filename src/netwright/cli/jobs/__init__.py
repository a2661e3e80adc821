"""What the commands do for each kind of model: a module has `fit`, `predict` and `evaluate`."""
