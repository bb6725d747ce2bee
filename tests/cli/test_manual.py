"""The man page and the bash completion keep in step with --help."""

import re
import shlex
import subprocess

import pytest
from support.host import COMMAND, PROGRAM, ROOT, environment, run

PACKAGING = ROOT / "framework" / "packaging"
FLAG = r"(?<![\w-])--?[a-z][a-z-]*"


@pytest.fixture(scope="module")
def commands():
    """For each command, such as ("plugins", "new"), its flags and its subcommands."""
    found, waiting = {}, [()]
    while waiting:
        command = waiting.pop()
        text = run(*command, "--help").stdout
        flags = {
            flag for names in re.findall(r"^  (-\S+)", text, re.M) for flag in names.split(",")
        }
        listed = text.partition("Subcommands:\n")[2].partition("\n\n")[0]
        found[command] = flags, set(re.findall(r"^  (\w+)", listed, re.M))
        waiting += [(*command, name) for name in found[command][1]]
    assert "--lang" in found["plugins", "new"][0]
    return found


def test_man_page_has_exactly_the_flags_and_commands(commands):
    page = (PACKAGING / "msprof-host.1").read_text().replace("\\-", "-")
    entries = " ".join(re.findall(r"^\.TP\n(.*)", page, re.M))
    assert set(re.findall(FLAG, entries)) == set().union(*(f for f, _ in commands.values()))
    sections = re.findall(r"^\.SS ([a-z ]+)$", page, re.M)
    assert set(sections) == {" ".join(name) for name, (_, more) in commands.items() if not more}


def complete(*words):
    script = f"""
        source {shlex.quote(str(PACKAGING / "completion.bash"))}
        msprof-host() {{ {shlex.join(COMMAND)} "$@"; }}
        PATH={shlex.quote(str(PROGRAM.parent))}:$PATH
        COMP_WORDS=(msprof-host {shlex.join(words)})
        COMP_CWORD={len(words)}
        _msprof_host
        echo "${{COMPREPLY[@]}}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=environment())
    assert done.stderr == ""
    return set(done.stdout.split())


def test_completion_offers_every_flag_and_command(commands):
    for command, (flags, subcommands) in commands.items():
        assert complete(*command, "-") == flags
        if subcommands:
            assert complete(*command, "") == subcommands


def test_completion_of_values():
    assert complete("plugins", "info", "kin") == {"kineto"}
    assert complete("--plugins", "kineto,breakd") == {"kineto,breakdown"}
    assert complete("plugins", "new", "x", "--lang", "") == {"c", "cpp"}
    assert complete("-o", "") == set()
