"""The manual's links, and the output that it shows for the files in samples/."""

import re
import shlex
import subprocess

import pytest

from tests.e2e.support import ROOT, text

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example that ends in [...] shows only the start of the output.
EXAMPLES = [
    pytest.param(command, output, id=f"{page.name}: {command}")
    for page in PAGES
    for command, output in re.findall(
        r"^\$ shardvet (\w+ samples/[^|\n]*)\n(.*?)^(?:\[\.\.\.\]|```)",
        page.read_text(),
        re.MULTILINE | re.DOTALL,
    )
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_has_a_target_and_the_readme_links_every_page():
    linked = {}
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
            linked.setdefault(page, set()).add(target)
    assert set(PAGES[1:]) <= linked[ROOT / "README.md"]


@pytest.mark.parametrize(("command", "output"), EXAMPLES)
def test_the_examples_show_the_real_output(command, output):
    assert text(*shlex.split(command), cwd=ROOT).startswith(output)


def test_the_example_of_a_format_compiles():
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/development.md").read_text(), re.DOTALL)
    command = ["cc", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}", "-xc", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
