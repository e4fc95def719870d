# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's links lead somewhere, and the README's index has every page."""

import re
import sys

from manual import FENCED, PAGES, ROOT


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def faults():
    for page in PAGES:
        text = re.sub(r"`[^`\n]*`", "", prose(page))
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield f"{page.name}: the link {link} leads nowhere"
    for page in PAGES[1:]:
        if f"| [docs/{page.name}](docs/{page.name}) |" not in prose(ROOT / "README.md"):
            yield f"README.md: the table of pages lacks {page.name}"


sys.exit("\n".join(faults()) or 0)
