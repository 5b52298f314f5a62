"""The raw store, merging, the filter and the splits."""
