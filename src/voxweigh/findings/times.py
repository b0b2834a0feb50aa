"""Times as sentences give them."""


def clock(seconds: float) -> str:
    """Return a time as the user may type it back, such as ``1:05.2``."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
