"""What can go wrong between an agent and its desk."""


class ForkdeskError(Exception):
    """The base of this package's errors."""


class NotConnected(ForkdeskError):
    """There is no usable URL, token or `forkdesk` program."""


class Unreachable(ForkdeskError):
    """The desk did not answer, so nothing is known about the fork."""


class Garbled(ForkdeskError):
    """What answered is not a desk."""


class Unproved(ForkdeskError):
    """The desk reported an allow that its receipt does not bear out. Do not make the call."""


class Refused(ForkdeskError):
    """The desk said no. Branch on `code`; `message` says what to do next."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"
