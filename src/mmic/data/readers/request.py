"""MLflow's models from before 0.3.0 hold a script that imports this from here."""

from mmic.sources.objects import read_request as read_request
