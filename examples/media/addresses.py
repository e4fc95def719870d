# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keeps the passwords in addresses out of names and messages."""

import re
import urllib.parse

from .system import Failure

# Some cameras take the password as a parameter, in the query or in the path.
PARAMETER = r"(?i)((?:pass(?:word|wd|phrase)?|pwd|token|secret|key)=)[^&]*"


def public_name(location: str) -> str:
    """Returns an address without its login. A file's name stays as it is."""
    if ":/" not in location:
        return location
    scheme, slashes, rest = re.split(r"(:/+)", location, maxsplit=1)
    login, _, place = rest.rpartition("@")
    # The last @ may itself lie in a parameter, and then the rest is secret too.
    if "/" in login and re.search(PARAMETER, login):
        place = "***"
    # What stands in a port's place may be a password whose host was left out.
    place = re.sub(r"^([^/:\[]*):(?!\d*([/?]|$)).*", r"\1:***", place)
    return scheme + slashes + re.sub(PARAMETER, r"\1***", place)


def hide_passwords(text: str) -> str:
    """Does that to each address in a message."""
    return re.sub(r"\w:/\S*[^\s\"'.,:)]", lambda found: public_name(found[0]), text)


def split_login(address: str) -> tuple[str, str, str]:
    """Returns the address without its login, the user, and the password."""
    scheme, _, rest = address.partition("://")
    login, _, place = rest.rpartition("@")
    # Such an address has two readings, and one takes part of a password for the host.
    if re.search(r"[/?#]", login):
        raise Failure(
            "write / ? and # in a password as %2F %3F and %23, and an @ after the "
            "host as %40"
        )
    user, _, password = map(urllib.parse.unquote, login.partition(":"))
    return f"{scheme}://{place}", user, password
