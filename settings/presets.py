"""Named sets of settings, chosen with SITEVEC_PRESET. The user's own settings still win."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    # Thousands of hosts at once: each is fetched as politely as ever, but none is waited for long.
    "broad": {
        "DOWNLOAD_TIMEOUT": 15,
        "RETRY_TIMES": 1,
        "SITEVEC_DISCOVERY": False,
    },
}
