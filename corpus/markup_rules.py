"""What counts as markup in a text, for the graph and a packaged model alike. Patterns are RE2's."""

import html
from html.entities import name2codepoint

# Only HTML's own names, so that <user> and "AT&T;" stay text.
_ELEMENTS = (
    "a abbr article aside b big blockquote body br button caption center cite code dd del div dl "
    "dt em figcaption figure font footer form h[1-6] head header hr html i iframe img input ins "
    "kbd label li link main mark meta nav o:p ol option p pre q s script section select small "
    "span strike strong style sub sup table tbody td tfoot th thead title tr tt u ul wbr"
)
NAMED = name2codepoint | {"apos": 39, "AMP": 38, "LT": 60, "GT": 62, "QUOT": 34}
# An attribute needs its "=", so that "x <b and y> 2" stays text.
_TAG = rf"(?i:</?(?:{_ELEMENTS.replace(' ', '|')})(?:\s+[\w:-]+\s*=[^<>]*)?\s*/?>)"
_DECLARATION = r"<!--[^<>]*-->|(?i:<!doctype [^<>]*>)"
_ENTITY = rf"&(?:amp;)?(?:{'|'.join(NAMED)}|#\d{{1,7}}|#[xX][[:xdigit:]]{{1,6}});"
_URL = r"(?:://[[:alnum:]]|\b(?i:www\.|https?:/|file:/))(?:[!#-;=?-~]*[[:alnum:]/])?"
MARKUP = f"{_TAG}|{_DECLARATION}|{_ENTITY}|{_URL}"
# HTML reads the numbers 128 to 159 as Windows-1252. Control characters become spaces.
LOW_CODES = [max(ord(html.unescape(f"&#{code};") or " "), 32) for code in range(160)]
