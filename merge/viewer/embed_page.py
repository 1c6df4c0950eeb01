"""Writes the C++ file that holds the page, with its styles and modules inside it.

Each module becomes a data URL in an import map, under the name that package.json gives it. So the
browser runs the modules as they are written, from one file and with no bundler.
"""

import base64
import hashlib
import json
import sys
from pathlib import Path

DATA_PLACE = "@DATA@"


def in_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def import_map(page: Path) -> str:
    imports = {
        "#" + module.relative_to(page).as_posix(): "data:text/javascript;base64,"
        + in_base64(module.read_bytes())
        for module in sorted(page.rglob("*.js"))
    }
    return json.dumps({"imports": imports})


def policy_source(text: str) -> str:
    return f"'sha256-{in_base64(hashlib.sha256(text.encode()).digest())}'"


def document(page: Path) -> str:
    styles = "\n".join(path.read_text("utf-8") for path in sorted(page.rglob("*.css")))
    imports = import_map(page)
    start = 'import "#main.js";'
    parts = {
        "@SCRIPT_HASHES@": f"{policy_source(imports)} {policy_source(start)}",
        "@STYLE_HASH@": policy_source(styles),
        "@STYLES@": styles,
        "@IMPORTS@": imports,
        "@START@": start,
    }
    html = (page / "index.html").read_text("utf-8")
    for place, text in parts.items():
        html = html.replace(place, text)
    return html


def definition(name: str, text: str) -> str:
    data = text.encode()
    plain = set(range(32, 127)) - set(b'"\\?')
    letters = [chr(byte) if byte in plain else f"\\{byte:03o}" for byte in data]
    lines = ('"' + "".join(letters[at : at + 2000]) + '"' for at in range(0, len(letters), 2000))
    return f"const std::string_view {name}{{\n" + "\n".join(lines) + f", {len(data)}}};\n"


def main() -> None:
    page, output = map(Path, sys.argv[1:])
    start, end = document(page).split(DATA_PLACE)
    output.write_text(
        '#include "viewer/shell.hpp"\n\nnamespace tcmpi::viewer {\n'
        + definition("shell_start", start)
        + definition("shell_end", end)
        + "}\n"
    )


if __name__ == "__main__":
    main()
