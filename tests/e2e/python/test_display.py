"""Progress, and reports in a notebook."""

import html.parser
import io
import os
import re
import sys
import types

import pytest

from tests.e2e.package import shardvet
from tests.e2e.support import good, read, spoiled, write


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Tags(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.found = {}
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.found[tag] = dict(attributes)


@pytest.fixture
def _every_job_is_long(monkeypatch):
    monkeypatch.setattr("shardvet._progress.QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")


@pytest.fixture
def notebook(monkeypatch):
    """Stands in for IPython in a kernel, and gives the list of what was displayed."""
    shown = []

    def display(bundle, raw, display_id=False):
        shown.append(bundle)
        return types.SimpleNamespace(update=display)

    ipython = types.SimpleNamespace(
        get_ipython=lambda: types.SimpleNamespace(kernel=True),
        display=types.SimpleNamespace(display=display),
    )
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    return shown


def test_a_callback_follows_the_job_and_can_cancel_it():
    write("a.hcpe", good(1000))
    seen = []
    shardvet.convert("a.hcpe", "out", progress=lambda now: seen.append(now) or True)
    assert seen[-1][:3] == (1000, 38000, 1)
    with pytest.raises(ZeroDivisionError):
        shardvet.convert("a.hcpe", "cancelled", progress=lambda now: 1 / 0)
    assert sorted(os.listdir()) == ["a.hcpe", "out"]
    with pytest.raises(ValueError, match="progress must be"):
        shardvet.check("a.hcpe", progress="yes")


@pytest.mark.usefixtures("_every_job_is_long")
@pytest.mark.parametrize(
    ("stream", "progress", "is_drawn"),
    [
        (Terminal, None, True),
        (Terminal, False, False),
        (Terminal, id, False),
        (io.StringIO, None, False),
        (io.StringIO, True, True),
    ],
)
def test_a_bar_is_drawn_in_a_terminal_and_erased(monkeypatch, stream, progress, is_drawn):
    monkeypatch.setattr(sys, "stderr", stream())
    shardvet.check(write("a.hcpe", good(1000)), progress=progress)
    expected = r"(?s).*\r\[#{24}\] 100%  1,000 records .*\r +\r" if is_drawn else ""
    assert re.fullmatch(expected, sys.stderr.getvalue())


def test_a_short_job_shows_nothing(monkeypatch, notebook):
    monkeypatch.setattr("shardvet._progress.QUIET_SECONDS", float("inf"))
    shardvet.check(write("a.hcpe", good(10)))
    assert notebook == []


@pytest.mark.usefixtures("_every_job_is_long")
def test_a_bar_is_drawn_in_a_notebook_and_erased(notebook):
    shardvet.check(write("a.hcpe", good(1000)))
    assert Tags(notebook[-2]["text/html"]).found == {"progress": {"value": "1.000"}}
    assert not any(notebook[-1].values())


@pytest.mark.usefixtures("notebook")
def test_a_notebook_shows_the_page_and_names_stay_text():
    name = write('"><img src=x>&lt;.hcpe', spoiled(100, [7]))
    outer = Tags(shardvet.check(name)._repr_html_()).found
    assert (list(outer), outer["iframe"]["sandbox"]) == (
        ["iframe", "details", "summary", "pre"],
        "",
    )
    page = outer["iframe"]["srcdoc"]
    assert ("svg" in Tags(page).found, "img" in Tags(page).found) == (True, False)
    shardvet.check(name, html="a.html")
    assert page.split("<footer>")[0] == read("a.html").decode().split("<footer>")[0]


def test_a_report_from_outside_a_notebook_shows_its_text():
    markup = shardvet.check(write("<b>.hcpe", spoiled(100, [7])))._repr_html_()
    assert (list(Tags(markup).found), "&lt;b&gt;.hcpe" in markup) == (["pre"], True)
