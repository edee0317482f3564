"""A marker that tells our defaults from the same value set by the user."""


class PublicDefault(int):
    """A limit meant for other people's servers. Loopback hosts ignore it."""
