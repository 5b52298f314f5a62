"""Tables, however they were saved."""
