"""--config."""

from pathlib import Path

import pytest

from tests.e2e.support import DATA, read, refusal, report, run, text, write

GAMES = DATA / "games.psv"


def config(content, name="ci.ini"):
    return "--config", write(name, content if isinstance(content, bytes) else content.encode())


def options(*arguments):
    given = report("check", GAMES, *arguments)["run"]["options"]
    given.pop("config", None)
    return given


def test_a_file_is_never_loaded_unasked():
    for name in "shardvet.ini", ".shardvet.ini", ".shardvetrc", "setup.cfg":
        write(name, b"[shardvet]\nmin-records = 1000000\n")
    assert options() == {}
    assert "--min-records" in report("check", GAMES, "--config", "setup.cfg", status=1)["reason"]


@pytest.mark.parametrize(
    "content",
    [
        "max-bad = 1%\nexclude = a b\nexclude = c#d\nforce = true\n",
        "\ufeff[shardvet]\r\nmax-bad=1%\r\nexclude=a b\r\nexclude=c#d\r\nforce=Yes",
        "max-bad: 1%\rexclude: a b\rexclude: c#d\rforce\r",
        "[ Check ] # ours\n\tMAX_BAD = 1% ; few\n\texclude = a b # x\n\t  c#d ; y\n\tforce # !\n",
        "exclude =\n  a b\n\n  # between\n  c#d\n  max-bad = 1%\nforce = on\nstats = off\n",
        f"#{'x' * 500}\nmax-bad = \"1%\"  # few\nexclude = 'a b'\n"
        f'exclude = "c#d"\nforce = 1{" " * 500}',
    ],
)
def test_files_as_people_save_them(content):
    assert options(*config(content)) == {"max-bad": "1%", "exclude": ["a b", "c#d"], "force": True}


def test_a_section_overrides_the_general_keys_for_its_command():
    file = config(
        "[check]\nmax-bad = 3\nforce = no\nexclude =\n"
        "[shardvet]\nmax-bad = 5\nforce = yes\nexclude = x\nshard-records = 9\nrecord = 2\n"
        "[convert]\noutput = out\njson = true\n"
    )
    assert options(*file) == {"max-bad": "3"}
    assert '"max-bad": "5"' in text("convert", DATA / "version-1/shards", *file)
    assert len(list(Path("out").glob("*.safetensors"))) == 3
    assert report("show", GAMES, *file)["record"] == 2
    assert report("show", GAMES, "--record", 7, *file)["record"] == 7


def test_flags_override_wherever_they_stand():
    file = config("max-bad = 5\nexclude = a\nexclude = b\nwarn = nifu,gap\noutput = theirs.psv")
    flags = "--max-bad", "2", "--exclude", "c", "--ignore", "nifu"
    expected = {"max-bad": "2", "exclude": ["c"], "warn": ["gap"], "ignore": ["nifu"]}
    assert options(*flags, *file) == options(*file, *flags) == expected
    report("clean", GAMES, "-o", "ours.psv", *file)
    assert read("ours.psv") == read(GAMES)
    assert not Path("theirs.psv").exists()


def test_a_later_file_overrides_an_earlier():
    first = config("[check]\nmax-bad = 5\nthreads = 1\ndrift = labels=0.3", "first.ini")
    second = config("max-bad = 6\ndrift =\n  scores=off", "second.ini")
    expected = {"max-bad": "6", "threads": "1", "drift": ["labels=0.3", "scores=off"]}
    assert options(*first, *second) == expected


def test_paths_start_at_the_working_folder():
    report("check", GAMES, *config("findings = found.jsonl", "settings/ci.ini"))
    assert read("found.jsonl") == b""


def test_the_longest_line_is_read_whole():
    glob = "x" * (196 - len("exclude = "))
    assert options(*config(f"exclude = {glob}\r\nforce")) == {"exclude": [glob], "force": True}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("# ours\n\nmax-bda = 1\n", 'line 3: there is no option "max-bda"'),
        ("[convert]\r\nshard-sise = 1\r\n", 'line 2: there is no option "shard-sise"'),
        ("[convert]\nshard-size = big\n", "line 2: shard-size = big: it must be a size"),
        ("force\n[chek]\n", "line 2: there is no section [chek]"),
        ("[check] force = 1\n", "line 1: a heading"),
        ("[check]\nto = psv\n", "line 2: check has no option to"),
        ("force = maybe\n", "line 1: force = maybe: it must be true or false"),
        ("force\nmax-bad = # later\n", "line 2: max-bad needs a value"),
        ("threads = 1\n\nthreads = 2\n", "line 3: threads is already set on line 1"),
        ("threads = 1\n  2\n", "line 2: it is indented"),
        ("force\nmax-bad 5\nnone = 1\n", "line 2: it must be KEY = VALUE"),
        ("--max-bad = 5\n", 'line 1: there is no option "--max-bad"; keys have no leading'),
        ("config = ci.ini\n", "line 1: config is for the command line only"),
        ('exclude = "a ;b"\n', "line 1: quotes must enclose"),
        (f"force\nexclude = {'x' * 187}\n", "line 2: it has 197 bytes"),
        ("force = 1".encode("utf-16"), "save it as UTF-8"),
        (b"#" * (2**20 + 1), "at most 1 MiB"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_mistake_is_refused_with_its_line(content, words):
    message = refusal("check", GAMES, *config(content))
    assert message.startswith("--config ci.ini: ")
    assert words in message


def test_a_missing_file_is_refused():
    assert "No such file" in refusal("check", GAMES, "--config", "none.ini")


def test_no_output_replaces_the_file():
    file = config("force = true\n")
    for option in "--findings", "--junit":
        assert "which is read" in refusal("check", GAMES, *file, option, "ci.ini")


def test_every_option_is_a_key():
    names = [line.split()[0][2:] for line in text("--help").splitlines() if line.startswith("  --")]
    assert len(names) > 40
    for name in set(names) - {"config", "help", "version"}:
        assert b"no option" not in run("check", "none", *config(f"{name} = 1")).stderr


def test_a_switch_that_may_have_a_value():
    assert options(*config("dedupe = input")) == options("--dedupe=input")
    assert options(*config("dedupe = yes")) == options("--dedupe")
    assert options(*config("dedupe = input\n[check]\ndedupe = no")) == {}
    assert "line 1: dedupe = all" in refusal("check", GAMES, *config("dedupe = all"))
