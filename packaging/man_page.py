"""Fills the man page's template from what `tcmpi --help` and each command's `--help` print."""

from __future__ import annotations

import argparse
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Where CLI11 starts an option's description, on the next line if the option reaches that far.
DESCRIPTION_COLUMN = 30
PLAIN_HEADINGS = ("options", "positionals")


@dataclass
class Help:
    description: str
    usage: str
    paragraphs: list[list[str]]


def escape(text: str) -> str:
    for plain, roff in ("\\", r"\e"), ("-", r"\-"), ("`", r"\(ga"), ("'", r"\(aq"):
        text = text.replace(plain, roff)
    text = "".join(char if char.isascii() else rf"\[u{ord(char):04X}]" for char in text)
    return rf"\&{text}" if text.startswith(".") else text


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def parse_help(text: str) -> Help:
    usage = re.search(r"^(?:Usage: )?(tcmpi .*\[OPTIONS\].*)$", text, re.MULTILINE)
    if usage is None:
        raise SystemExit(f"there is no usage line in this help:\n{text}")
    blocks = re.split(r"\n\s*\n", text[usage.end() :].strip())
    return Help(
        " ".join(text[: usage.start()].split()),
        usage[1].strip(),
        [[line.rstrip() for line in block.splitlines()] for block in blocks if block],
    )


def entries(lines: list[str]) -> list[tuple[str, str]]:
    """Each option of a group, with its description."""
    found = []
    for entry in re.split(rf"\n(?! {{{DESCRIPTION_COLUMN}}})", "\n".join(lines)):
        first, *rest = entry.splitlines()
        gap = first[DESCRIPTION_COLUMN - 2 : DESCRIPTION_COLUMN]
        end = DESCRIPTION_COLUMN if gap == "  " or not rest else len(first)
        found.append((first[:end].strip(), " ".join(" ".join([first[end:], *rest]).split())))
    return found


def describe_option(term: str, description: str) -> list[str]:
    notes = [f"The variable is {name}." for name in re.findall(r"\(Env:(\w+)\)", term)]
    notes += [f"The default is {value}." for value in re.findall(r"(?:=| \[)([\w.]+)", term)]
    notes += [f"Not with {others}." for others in re.findall(r"Excludes: ([-\w ]+)", term)]
    notes += [f"Needs {others}." for others in re.findall(r"Needs: ((?:--\S+ ?)+)", term)]
    match = re.match(r"((?:[^\s,]+,\s*)*\S+)(?: ([A-Z]+)\b)?", term)
    names, value = (match[1], match[2]) if match else (term, None)
    heading = ", ".join(rf"\fB{escape(name.strip())}\fR" for name in names.split(","))
    if value and names.startswith("-"):
        heading += rf" \fI{'N' if value in ('INT', 'UINT') else value}\fR"
    sentences = [description.rstrip(".") + "."] if description else []
    return [".TP", heading, *map(escape, sentences + notes)]


def describe(command: Help) -> list[str]:
    roff = []
    for heading, *lines in command.paragraphs:
        if not (heading.endswith(":") and lines and lines[0].startswith(" ")):
            roff += [".PP", *(escape(line.strip()) for line in [heading, *lines])]
        elif heading != "Use:":  # the synopsis says that
            if heading[:-1].lower() not in PLAIN_HEADINGS:
                roff += [".PP", escape(heading)]
            for term, description in entries(lines):
                if "--help" not in term:
                    roff += describe_option(term, description)
    return roff


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("tcmpi", nargs=argparse.REMAINDER, help="the command that runs tcmpi")
    options = parser.parse_args()

    overview = output_of(*options.tcmpi, "--help")
    names = dict.fromkeys(re.findall(r"\btcmpi ((?:--)?[a-z]+) [A-Z\[]", overview))
    synopsis, commands = [], []
    for name in names:
        command = parse_help(output_of(*options.tcmpi, name, "--help"))
        title = escape(f"tcmpi {name}")
        synopsis += [".br", f".B {title}", escape(command.usage.split(maxsplit=2)[2])]
        commands += [f".SS {title}", escape(command.description), *describe(command)]
    parts = {
        "VERSION": [output_of(*options.tcmpi, "--version").strip()],
        "SYNOPSIS": synopsis,
        "RECORDING": describe(parse_help(overview)),
        "COMMANDS": commands,
    }
    template = options.template.read_text()
    options.output.write_text(re.sub(r"@(\w+)@", lambda mark: "\n".join(parts[mark[1]]), template))


if __name__ == "__main__":
    main()
