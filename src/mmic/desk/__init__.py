"""The reviewers' web app and its rulings."""
