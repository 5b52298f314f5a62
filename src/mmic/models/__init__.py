"""The classifiers: how each is trained, saved and asked."""
