"""Check the ids that become folder names, and make the names of columns."""

import re

RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def check_id(kind: str, name: str) -> None:
    """Raise ValueError unless `name` is one plain folder name on every system."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,31}", name):
        raise ValueError(
            f"the {kind} id {name!r} must be 1 to 32 of A-Z, a-z, 0-9, "
            "- and _, and start with a letter or digit"
        )
    if RESERVED_ON_WINDOWS.fullmatch(name):
        raise ValueError(f"the {kind} id {name!r} is a name that Windows reserves; choose another")


def column_name(heading: str) -> str:
    """Turn a heading such as "Depth (mm)" into a name such as depth_mm."""
    return "_".join(re.findall(r"[^\W_]+", heading.lower()))
