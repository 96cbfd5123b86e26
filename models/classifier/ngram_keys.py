"""The numbers behind an n-gram's key, for the graph and a packaged model alike."""

SPANS = (1, 2, 3, 1, 1)  # The words that each slot covers.
NO_KEY = -1
SLOT_BITS = 8
PREFIXES = (4, 6)
# Small enough that the keys of triples cannot overflow.
HASHES = 2**39
PREVIOUS, BEFORE_PREVIOUS = 1_000_003, 700_001
