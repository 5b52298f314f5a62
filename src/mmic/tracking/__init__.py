"""What is remembered: the project's own record of champions, and its mirror in MLflow."""
