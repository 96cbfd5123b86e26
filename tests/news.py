"""Made-up news on three topics, in words that a pretrained encoder knows."""

import random

TOPICS = {
    "Sport": [
        "football",
        "goalkeeper",
        "referee",
        "tennis",
        "stadium",
        "coach",
        "league",
        "striker",
    ],
    "Cooking": ["recipe", "oven", "garlic", "soup", "chef", "butter", "pasta", "sauce"],
    "Weather": ["rain", "storm", "forecast", "snow", "thunder", "wind", "fog", "frost"],
}
LIST = {name: words[:3] for name, words in TOPICS.items()}
_FRAMES = ["They wrote about the {} and the {}", "No {} today, only {}", "First {}, then {} again"]


def news(count, seed=0):
    """Returns texts and their topics, of which the first is twice as common as each other."""
    generator = random.Random(seed)
    topics = [["Sport", *TOPICS][index % 4] for index in range(count)]
    texts = [generator.choice(_FRAMES).format(*generator.sample(TOPICS[t], 2)) for t in topics]
    return texts, topics


def write_list(path, entries=LIST):
    lines = (f"{word}\t{name}" for name, words in entries.items() for word in words)
    path.write_text("\n".join(["word\tcategory", *lines]))
    return path
