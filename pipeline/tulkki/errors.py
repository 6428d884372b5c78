"""The one error that users are meant to see."""


class UserError(Exception):
    """Something that the user can mend. The message names the place, the cause and the mend."""
