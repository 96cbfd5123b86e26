import json
import re

import pytest

from sana.core.config import Config
from sana.core.presets import FROZEN, SEQ2SEQ
from support import ROOT


@pytest.mark.parametrize(
    ("name", "settings"), [("configuration", Config().flat() | FROZEN), ("seq2seq", SEQ2SEQ)]
)
def test_a_settings_table_matches_the_code(name, settings):
    table = (ROOT / f"docs/{name}.md").read_text().partition("## Settings")[2].partition("\n## ")[0]
    found = re.findall(r"^\| `(\S+)` \| (.+?) \|", table, re.M)
    assert {key: json.loads(value) for key, value in found} == settings
