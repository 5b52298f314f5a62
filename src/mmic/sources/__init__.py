"""Reading posts from files and downloads."""
