"""The verbs that make a model, and that apply one to a log."""
