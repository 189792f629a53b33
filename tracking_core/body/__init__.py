"""Body models: what maps a batch of states to posed bones and points."""
