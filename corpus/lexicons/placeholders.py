"""What `<url>`, `<email>`, `<phone>`, `<number>` and `<money>` find, as RE2 expressions.

RE2 cannot look around a match. So each also finds its look-alikes, which are then dropped.
No expression reads far past the end of a match, so that finding every match takes linear time.
Stored models name these, so a released one never changes.
"""

from typing import NamedTuple


class Placeholder(NamedTuple):
    search: str
    look_alike: str  # A match of `search` that is wholly this does not count. It may be empty.


_LETTER = r"a-z0-9\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{24F}"
_LABELS = rf"(?:[{_LETTER}][{_LETTER}-]*\.)+"
_HOST = rf"{_LABELS}[a-z]{{2,}}"
# An address ends before white space, a quotation mark, a tag, or the punctuation after it.
_OUTSIDE = r"\s\x01<>\"\x{A0}\x{2000}-\x{10FFFF}"
_REST = rf"[^{_OUTSIDE}]*[^{_OUTSIDE}.,;:!?')\]]"
# Without a scheme or "www", the ending must be one that does not also start a sentence.
_ENDINGS = (
    r"com|org|net|edu|gov|info|biz|io|ly|tv|gl|gg|xyz|uk|eu|ru|cn|jp|br|nl|fr|ch|au|ca|nz|pl"
    r"|co\.[a-z]{2}"
)
_OTHER_ENDINGS = "ai|app|at|be|co|de|dev|es|in|it|link|me|se|shop|site|to|top|us"
_PATH = rf"(?::\d+)?/(?:{_REST})?"
_URL = (
    rf"\b(?:https?|ftp)://{_REST}|\bwww\.{_HOST}(?:{_PATH})?"
    rf"|{_LABELS}(?:(?:{_ENDINGS})\b(?:{_PATH})?|(?:{_OTHER_ENDINGS}){_PATH})"
)
_EMAIL = rf"[{_LETTER}](?:[{_LETTER}_.%+-]|'[a-z])*@{_HOST}"

_DASH = r"\x{2010}-\x{2013}-"
_APART = rf"[ .\x{{A0}}{_DASH}]"
_PHONE = "|".join(
    [
        rf"(?:\(\+\d{{1,3}}\)|\+\d{{1,3}})(?:{_APART}?\(\d{{1,4}}\))?(?:{_APART}?\d){{6,12}}\b",
        rf"\b00\d(?:{_APART}?\d){{8,12}}\b",  # From abroad, as in 0044 20 7946 0958.
        rf"\b0[1-9](?:(?:{_APART}|/)?\d){{7,10}}\b",  # As in 020 7946 0958.
        rf"(?:\b1{_APART}?)?\(\d{{2,5}}\){_APART}?\d{{3,5}}{_APART}?\d{{3,4}}\b",
        rf"\b(?:1{_APART}?)?\d{{3}}{_APART}\d{{3}}{_APART}\d{{4}}\b",
        rf"\b[2-9]\d\d[{_DASH}]\d{{4}}\b|\b[6-9]\d{{4}} \d{{5}}\b|\b\d{{10,13}}\b",
    ]
)
_NO_PHONE = "|".join(
    [
        r"\b\d\d[./-]\d\d[./-]\d{4}\b|\b\d{4}-\d\d-\d\d\b",  # Dates.
        r"\b\d{4}[ -]\d{4}[ -]\d{4}[ -]\d{4}\b",  # Cards.
        r"\b\d{1,2}\.\d{9,}|\b\d\d0-\d\d00\b|\+\d{1,3}(?:\.000)+\b",  # Fractions and amounts.
    ]
)

_NUMBER = r"\p{Nd}+(?:[.,]\p{Nd}+)*"
_AMOUNT = r"(?:\d{1,3}(?:[ '\x{A0}\x{202F}]\d{3}){1,4}\b|\d+)(?:[.,]\d+)*"
_SPACE = r"[ \x{A0}\x{202F}]?"
_SIGN = r"(?:\p{Sc}|&(?:pound|euro|yen|#36|#163|#8364);)"
_CODES = "usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud|nzd|sek|nok|dkk|pln|brl|mxn|zar|btc"
_NAMES = "(?:dollar|euro|pound|cent|buck|rupee|peso|franc)s?|pence|quid|yen|yuan|kr"
_SIZE = rf"(?:{_SPACE}(?:k|m|mn|bn|thousand|million|billion|trillion)\b)"
_MONEY = (
    # Letters after the amount are in its last word, as in "£1.50pm".
    rf"(?:(?:\b(?:us|[acr]))?{_SIGN}|\b(?:{_CODES}|rs\.?)){_SPACE}{_AMOUNT}(?:{_SIZE}|[a-z]*)"
    rf"|\b{_AMOUNT}{_SIZE}?(?:{_SPACE}(?:{_CODES}|{_NAMES})\b|{_SIGN}| [€¢₽]|(?-i:p)\b)"
)
_NO_MONEY = r"\b(?:480|720|1080|1440|2160)p\b"


def _placeholder(name: str, wanted: str, look_alike: str = "") -> Placeholder:
    """Each also finds its own name, which some data sets hold in place of the thing."""
    search = "|".join(filter(None, [look_alike, wanted, f"<{name}>"]))
    return Placeholder(f"(?i:{search})", look_alike and f"(?i:{look_alike})")


PLACEHOLDERS = {
    "url": _placeholder("url", _URL, f"(?:{_HOST})?@{_HOST}"),
    "email": _placeholder("email", _EMAIL),
    "phone": _placeholder("phone", _PHONE, _NO_PHONE),
    "number": _placeholder("number", _NUMBER),
    "money": _placeholder("money", _MONEY, _NO_MONEY),
}
