"""Interfaces to git, DVC and other external programs."""
