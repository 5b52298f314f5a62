"""Encoders and the feature store."""
