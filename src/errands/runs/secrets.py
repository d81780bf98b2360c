"""The keys that must not reach a run folder, whoever repeats them."""

import os
import re

from errands.models.redaction import Redactor
from errands.runs.records import Settings

_KEY_NAME = re.compile(r"API_?KEY$", re.IGNORECASE)
_SECRET_NAME = re.compile(r"_(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SECRET_LENGTH = 16  # A shorter value under such a name may be an ordinary word, which a catalog could hold too.


def redactor_for(settings: Settings) -> Redactor:
    """Knows the run's own keys, and whatever else in the environment looks like one."""
    named = settings.key_variables
    return Redactor(
        value.strip()
        for name, value in os.environ.items()
        if name in named or _KEY_NAME.search(name) or (_SECRET_NAME.search(name) and len(value) >= _SECRET_LENGTH)
    )
