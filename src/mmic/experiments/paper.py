"""The figures published in "Multimodal Misinformation Detection in a South African Social Media
Environment", for showing beside ours."""

SETTINGS = {"1": ["2-way", "3-way", "6-way"], "2": ["non-local", "mixed", "local"]}

# Table 2: non-local and local training posts.
TRAINING_POSTS = {"non-local": (5997, 0), "mixed": (5997, 646), "local": (0, 646)}

# Tables 4 and 5: F1 in each of the task's three settings, with the deviation where it is given.
_PUBLISHED = {
    ("1", "cv", "nb"): ["0.68 (0.02)", "0.58 (0.01)", "0.45 (0.01)"],
    ("1", "cv", "lr"): ["0.74 (0.01)", "0.75 (0.02)", "0.62 (0.01)"],
    ("1", "cv", "bert"): ["0.83 (0.01)", "0.81 (0.02)", "0.70 (0.02)"],
    ("1", "cv", "resnet"): ["0.74 (0.01)", "0.73 (0.02)", "0.70 (0.03)"],
    ("1", "cv", "mmic"): ["0.85 (0.01)", "0.85 (0.02)", "0.83 (0.01)"],
    ("1", "test", "nb"): ["0.69", "0.57", "0.43"],
    ("1", "test", "lr"): ["0.76", "0.75", "0.62"],
    ("1", "test", "bert"): ["0.86", "0.85", "0.72"],
    ("1", "test", "resnet"): ["0.75", "0.73", "0.71"],
    ("1", "test", "mmic"): ["0.88", "0.88", "0.83"],
    ("2", "cv", "nb"): ["0.53 (0.02)", "0.55 (0.02)", "0.54 (0.03)"],
    ("2", "cv", "lr"): ["0.50 (0.04)", "0.59 (0.04)", "0.63 (0.05)"],
    ("2", "cv", "bert"): ["0.60 (0.08)", "0.83 (0.02)", "0.84 (0.02)"],
    ("2", "cv", "resnet"): ["0.54 (0.05)", "0.57 (0.02)", "0.57 (0.02)"],
    ("2", "cv", "mmic"): ["0.54 (0.03)", "0.84 (0.02)", "0.85 (0.03)"],
    ("2", "test", "nb"): ["0.55", "0.60", "0.59"],
    ("2", "test", "lr"): ["0.57", "0.59", "0.64"],
    ("2", "test", "bert"): ["0.63", "0.87", "0.87"],
    ("2", "test", "resnet"): ["0.54", "0.59", "0.61"],
    ("2", "test", "mmic"): ["0.53", "0.86", "0.88"],
}


def published(task: str, phase: str, model: str, setting: str) -> str:
    row = _PUBLISHED.get((task, phase, model))
    return row[SETTINGS[task].index(setting)] if row else ""
