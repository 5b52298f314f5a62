"""An attachment's bytes as pictures and words, and the handling of those words."""
