"""The man page and the completion, as groff and bash take them."""

import re
import subprocess

import pytest

from tests.e2e.support import BUILD, report, text

COMMANDS = re.findall(r"^  shardvet (\w+)", text("--help"), re.MULTILINE)


def options_in(help_text):
    return re.findall(r"^  (--[\w-]+)", help_text, re.MULTILINE)


def completions(*words):
    script = """source "$0"; COMP_WORDS=(shardvet "$@"); COMP_CWORD=$#
        _shardvet shardvet "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    command = ["bash", "-c", script, BUILD / "shardvet.bash", *words]
    return subprocess.check_output(command, text=True).split()


def test_the_man_page_has_all_of_the_help():
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=999n", BUILD / "shardvet.1"]
    page = subprocess.run(command, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    assert re.findall(r"^ {7}(--[\w-]+)", page.stdout, re.MULTILINE) == options_in(text("--help"))
    assert "Write the records in a random order.  For: clean, convert." in page.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_completes_its_own_options(command):
    assert completions(command, "--") == options_in(text(command, "--help"))
    assert command in completions(command[:2])


def test_rules_and_formats_complete_and_files_are_left_to_bash():
    rules = [rule["name"] for rule in report("explain")["rules"]]
    assert completions("check", "--ignore", "") == completions("explain", "") == rules
    assert completions("convert", "--to", "=", "hcpe") == ["hcpe", "hcpe3"]
    assert completions("check", "") == completions("check", "--config", "") == []
