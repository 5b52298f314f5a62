"""Is this the same? It serves both the splits and the queue."""
