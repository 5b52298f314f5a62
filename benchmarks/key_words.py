"""Does removing a post's three top key words weaken its label more than removing three others?

Run it in a project with a champion. It explains 20 of the test posts.
"""

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import mmic
from mmic.dataset.stored import stored_pictures
from mmic.features.featurizer import Featurizer
from mmic.inference.explanation import WORD, key_words, weakening
from mmic.media.messages import messages
from mmic.models.base import target_posts
from mmic.project import Project
from mmic.sources.posts import read_posts

POSTS, REMOVED = 20, 3


def main() -> None:
    project, champion, random = Project.find(), mmic.load(), np.random.default_rng(0)
    precision = champion.info.precision
    featurizer = Featurizer(stored_pictures(project), precision, read_from=project.caches)
    posts = target_posts(read_posts(project.posts)).query("split == 'test'")
    posts = posts.assign(text=messages(posts), image_text="").sample(POSTS, random_state=0)
    effects = []
    for number in range(POSTS):
        post = posts[number : number + 1]
        top = key_words(champion, post, featurizer)[:REMOVED]
        words = set(WORD.findall(post["text"].iloc[0].lower())) - ENGLISH_STOP_WORDS
        others = random.permutation(sorted(words - set(top)))[: len(top)]
        effects.append(weakening(champion, post, [np.array(top), others], featurizer))
    key, other = np.array(effects).T
    print(f"Mean fall in log-odds: key words {key.mean():.2f}, other words {other.mean():.2f}")
    print(f"The key words moved it more in {(key > other).sum()} of {POSTS} posts")


if __name__ == "__main__":
    main()
