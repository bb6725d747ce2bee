"""Joins the page's files into one document and writes it as C++ strings.

usage: embed.py OUTPUT.cpp FILE...    with each script after those that it imports
"""

import base64
import hashlib
import re
import sys
from pathlib import Path


def digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def main() -> None:
    output, *files = map(Path, sys.argv[1:])

    def joined(suffix: str) -> str:
        return "".join(file.read_text("utf-8") for file in files if file.suffix == suffix)

    # The modules become one, so their top-level names must differ.
    script = re.sub(r"^import [^;]*;\n", "", joined(".js"), flags=re.MULTILINE)
    style = joined(".css")
    page = (
        joined(".html")
        .replace("SCRIPT_DIGEST", digest(script))
        .replace("STYLE_DIGEST", digest(style))
        .replace("<!-- style -->", f"<style>{style}</style>")
        .replace("<!-- script -->", f'<script type="module">{script}</script>')
    )
    opening, closing = page.split("<!-- data -->")
    opening += '<script type="application/json" id="data">'
    output.write_text(
        '#include "report/html.hpp"\n'
        "using namespace std::string_view_literals;\n"
        f'const std::string_view host::page_opening = R"page({opening})page"sv;\n'
        f'const std::string_view host::page_closing = R"page(</script>{closing})page"sv;\n',
        "utf-8",
    )


main()
