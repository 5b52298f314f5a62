"""Training a run's models, the study, promotion and drift."""
