"""Keeping secrets out of a stored schedule, which names environment variables in their place."""

import os
import re
from urllib.parse import quote

from sitevec.features.base.errors import InputError

VARIABLE = re.compile(r"\$\{(\w+)\}")

_FROM_THE_SHELL = re.compile(r"\$\{\w+\}|\$\w+|\$\([^)]*\)|`[^`]*`")
_VALUE = r"""["']?[^\s"'$@&;|<>/~.-]"""  # the start of one that is no variable, file or option
_NAME = r"(?:token|secret|passw(?:or)?d|pass|pwd|(?:api|access|auth|private)[-_]?key)"
_LABELLED = re.compile(
    rf"""://[^/\s:@]*:[^/\s$@]+@ | \s(?:-u|--user)[\s=]*["']?[^\s:]+:{_VALUE}
    | \b(?:bearer|authorization:(?:\s*\w+\s)?+|cookie:\s*\w+=)\s*{_VALUE}
    | (?<![a-z]){_NAME}\\?["']?(?:=|:\s*)\\?{_VALUE} | --[\w-]*{_NAME}\s+{_VALUE}
    | [?&](?:key|sig|signature|auth)={_VALUE}
    # Chat services take the token as the last part of a webhook's URL.
    | /(?:services/T\w+/B\w+|webhooks/\d+)/{_VALUE} | (?:/bot|://)\d{{5,}}:{_VALUE}""",
    re.IGNORECASE | re.VERBOSE,
)
_RANDOM = re.compile(
    r"(?<![A-Za-z\d])(?=(?:[A-Za-z]*\d){2})(?=\d*[A-Za-z])[A-Za-z\d]{20,}"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
)


def spells_out_secret(text: str) -> bool:
    """Whether a command or an output's URL has a password or a token, by its label or its look."""
    text = _FROM_THE_SHELL.sub("$", text)
    not_files = (word for word in text.split() if "://" in word or not re.search("[/.]", word))
    return bool(_LABELLED.search(text)) or any(map(_RANDOM.search, not_files))


def expand(output: str) -> str:
    """The name of a file, or a feed's URL, with the value of each `${NAME}`."""

    def value(found: re.Match[str]) -> str:
        if found[1] not in os.environ:
            raise InputError(f"the environment variable {found[1]} is not set")
        before, after = output[: found.start()], output[found.end() :]
        is_login = re.search("://[^/]*$", before) and re.match("[^/]*@", after)
        return quote(os.environ[found[1]], safe="") if is_login else os.environ[found[1]]

    return VARIABLE.sub(value, output)
