import json
import re

from sana.core.config import Config
from support import ROOT


def test_the_settings_table_matches_the_code():
    page = (ROOT / "docs/configuration.md").read_text().partition("## Presets")[0]
    documented = {
        key: json.loads(value) for key, value in re.findall(r"^\| `(\S+)` \| (.+?) \|", page, re.M)
    }
    assert documented == Config().flat()
