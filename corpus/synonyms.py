"""English synonyms from WordNet. Unlike neighbouring vectors, they are never antonyms."""

from collections.abc import Callable

from sana.corpus.nltk_data import from_nltk

Synonyms = Callable[[str], list[str]]


def wordnet_synonyms() -> Synonyms:
    """The function lists single words, from the commonest senses first. Stop words have none."""
    from nltk.corpus import wordnet
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    from_nltk("wordnet", lambda: wordnet.synsets("word"), "drop --robustness")

    def synonyms(word: str) -> list[str]:
        if len(word) < 3 or not word.isalpha() or word in ENGLISH_STOP_WORDS:
            return []
        senses = [
            (rank, sense)
            for part in "arnv"
            for rank, sense in enumerate(wordnet.synsets(word, part))
        ]
        names = (
            name for _, sense in sorted(senses, key=lambda s: s[0]) for name in sense.lemma_names()
        )
        return [n for n in dict.fromkeys(names) if n.isalpha() and n.islower() and n != word]

    return synonyms
