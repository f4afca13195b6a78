"""show, explain, formats, help, usage errors and the terminal."""

import gzip
import os
import pty
import re
import select
import subprocess

import cshogi
import pytest

from scripts.selfplay import to_psv
from tests.e2e.support import (
    DATA,
    PROGRAM,
    TIMEOUT,
    boards,
    found,
    good,
    read,
    refusal,
    report,
    run,
    spoiled,
    text,
    write,
)


@pytest.mark.parametrize("name", ["a.hcpe", "a.psv", "a.gz", "shards"])
def test_show_reads_a_record_as_cshogi_does(name):
    records = good(20000)
    write("a.hcpe", records)
    write("a.psv", to_psv(records))
    write("a.gz", gzip.compress(records.tobytes(), 1))
    report("convert", "a.hcpe", "-o", "shards", "--shard-records", 9000)
    for index in (0, 77, 13797, 19999):
        document = report("show", name, "--record", index)
        fields = document["fields"]
        assert fields["sfen"] == next(boards(records[index:])).sfen()
        assert fields["move"] == cshogi.move_to_usi(int(records["bestMove16"][index]))
        assert (fields["score"], document["findings"]) == (records["eval"][index], [])
    assert "it has 20,000" in refusal("show", name, "--record", 20000)


def test_show_draws_the_board_and_gives_the_findings():
    output = text("show", DATA / "rules.hcpe", "--record", 21)
    assert "|  .  .  .  .  .  .  .  n  k | a" in output
    assert "error[move-illegal]: P*1b mates by a pawn drop" in output


def test_show_copes_with_every_kind_of_bad_record():
    for index in range(7, 33):
        assert report("show", DATA / "rules.hcpe", "--record", index)["bad"] == 1
    write("torn.hcpe", good(3).tobytes()[:-1])
    assert found(report("show", "torn.hcpe", "--record", 2)) == [(2, "truncated")]
    assert "empty" in refusal("show", write("empty.hcpe", b""), "--record", 0)
    assert "several inputs" in refusal("show", ".", "--record", 0)


def test_explain_covers_every_rule():
    for rule in report("explain")["rules"]:
        assert rule["name"] in text("explain")
        labels = re.findall(r"^(\w+)  +\S", text("explain", rule["name"]), re.M)
        assert labels == ["Severity", "Harm", "Cause", "Cure"]
    words = " ".join(text("explain", "move-missing").split())
    assert "Severity error in hcpe, error in pack, " in words
    assert ", warning elsewhere" in words


def test_formats():
    assert {"hcpe", "psv", "hcp", "shards"} <= {
        entry["name"] for entry in report("formats")["formats"]
    }
    assert ".hcpe2" in text("formats")


@pytest.mark.parametrize(
    ("command", "first"),
    [("", "--output"), ("check", "--dedupe"), ("show", "--record"), ("doctor", "--python")],
)
def test_help_starts_with_a_few_common_options_and_repeats_none(command, first):
    output = text(*command.split(), "--help")
    listed = re.findall(r"^  (--[\w-]+)", output, re.MULTILINE)
    common = output.split("Common options:\n")[1].split("\n\n")[0]
    assert common.split()[0] == listed[0] == first
    assert len(re.findall(r"^  --", common, re.MULTILINE)) <= 12
    assert len(listed) == len(set(listed))


def test_help_lists_a_commands_own_options():
    assert "--shard-size" in text("--help")
    assert "--shard-size" in text("convert", "-h") == text("help", "convert")
    assert "--shard-size" not in text("check", "--help")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "no command"),
        ("chek a", 'no command "chek"; did you mean check?'),
        ("frobnicate a", "`shardvet --help` lists them"),
        ("check", "no input"),
        ("clean a", "-o OUT"),
        ("check a -o b", "no option --output"),
        ("check a --thread 2", "no option --thread; did you mean --threads?"),
        ("check a -force", "did you mean --force?"),
        ("check a --dedupe input", "as in --dedupe=input"),
        ("check a --min-records 10,000", "in digits alone"),
        ("check a --format hpce", "did you mean hcpe?"),
        ("check a --warn move-ilegal", "did you mean move-illegal?"),
        ("convert a -o b.hcpe --to psv", "its extension says hcpe, and --to says psv"),
        ("check a -x", "no option -x"),
        ("check a --findings", "needs a value"),
        ("clean a -o", "--output needs a value"),
        ("clean a -o --force", "--output needs a value"),
        ("check a --findings=", "needs a value"),
        ("check a --thread=2", "no option --thread; did you mean --threads?"),
        ("check --findings b!#:+ a", "cannot contain !#:+"),
        ("check a --force=yes", "takes no value"),
        ("check a --threads 0", "from 1 to"),
        ("check a --max-bad 101%", "0% to 100%"),
        ("check a --max-bad -1", "0% to 100%"),
        ("check a --device gpu", "auto, cpu, cuda"),
        ("check a --simd neon", "portable"),
        ("check a --format xyz", "no such format"),
        ("check a --ignore warnings", 'no rule "warnings"'),
        ("convert a -o b --shard-size big", "256MiB"),
        ("show a", "--record N"),
        ("show a --record -1", "from 0 up"),
        ("explain nifuu", 'no rule "nifuu"; did you mean nifu?'),
    ],
)
def test_usage_errors(arguments, words):
    write("a", good(1))
    result = run(*arguments.split())
    assert (result.returncode, result.stdout) == (2, b"")
    assert words in result.stderr.decode()
    assert words in refusal(*arguments.split())


@pytest.mark.parametrize("words", ["-o b a", "-ob a", "a --output=b", "--dedupe a --output b"])
@pytest.mark.parametrize("variable", ["UNRELATED", "POSIXLY_CORRECT"])
def test_options_may_stand_anywhere(words, variable):
    write("a", good(5))
    report("clean", *words.split(), env={variable: "1"})
    assert read("b") == read("a")


def test_a_file_may_look_like_a_value():
    assert report("check", "--dedupe", write("input", good(5)))["records"] == 5


@pytest.mark.parametrize(
    ("output", "words"),
    [("b.hpce", "to b.hpce, as shards."), ("b.psv", "to b.psv."), ("b --to psv", "to b.")],
)
def test_the_verdict_tells_of_a_folder_of_shards(output, words):
    assert words in text("convert", write("a.hcpe", good()), "-o", *output.split())


def test_the_verdict_tells_of_a_mirror():
    write("in/a.hcpe", good())
    assert "to b.hpce, a folder." in text("clean", "in", "-o", "b.hpce")


def test_shard_limits_without_shards_are_refused():
    arguments = "convert", write("a.hcpe", good()), "--shard-records", 100, "-o"
    assert "no shards are written" in refusal(*arguments, "b.hcpe")
    report(*arguments, "shards")


def test_the_suggested_clean_keeps_the_filters():
    write("a.hcpe", spoiled(100, [3]))
    assert "--max-score 900" in text("check", "a.hcpe", "--max-score", 900).splitlines()[-1]


def test_nothing_is_suggested_on_a_name_that_will_be_gone():
    write("a.hcpe", spoiled(100, [3]))
    printed = run("-c", '"$0" check <(cat a.hcpe)', PROGRAM, program="bash").stdout.decode()
    assert printed.splitlines()[-1].startswith("  shardvet explain")


def test_a_file_may_look_like_an_option():
    write("--json", good(3))
    assert text("check", "--", "--json").startswith("PASS")


def test_a_report_that_cannot_be_written_is_no_pass():
    with open("/dev/full", "wb") as full:
        assert run("check", write("a", good(3)), stdout=full).returncode == 2


def read_until(terminal, marker):
    seen = b""
    while marker not in seen and select.select([terminal], [], [], TIMEOUT)[0]:
        seen += os.read(terminal, 65536)
    return seen


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_colour(no_color):
    terminal, line = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    with subprocess.Popen(
        [PROGRAM, "check", "-"], stdin=subprocess.PIPE, stdout=line, stderr=line, env=environment
    ) as process:
        process.stdin.write(good(20000).tobytes())
        process.stdin.flush()
        assert b" records  " in read_until(terminal, b"MB/s")
    assert (b"\x1b[1;32mPASS" in read_until(terminal, b"records are bad")) == (not no_color)
    os.close(terminal)
    os.close(line)


def test_a_pipe_gets_neither():
    result = run("check", write("a", spoiled(500000, [1])), "--simd", "portable", "--device", "cpu")
    assert result.stderr == b""
    assert b"\x1b" not in result.stdout
