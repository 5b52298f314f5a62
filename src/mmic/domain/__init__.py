"""Value types and pure functions. No module here performs I/O."""
