"""The two ways in which a check ends without an acceptance."""


class Rejected(Exception):
    """The certificate does not prove its claim. The message gives the reason."""


class Refused(Rejected):
    """Checking the certificate would go past a limit. That says nothing of its claim."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)
