"""Prints docs/rules.md from the rule table: python -m scripts.rule_reference PROGRAM"""

import json
import subprocess
import sys
import textwrap
from typing import Any

INTRODUCTION = """\
# Look up a rule

<!-- Made by scripts/rule_reference.py from kernels/rules.c. -->

Every finding names a rule. `shardvet explain` tells you what the rule means, and this page lists
the same for all rules.

```console
$ shardvet explain label-range
{example}```

An *error* makes a record bad. A *warning* is counted, and the record is kept. `--ignore`, `--warn`
and `--deny` change a rule's severity.
"""


def describe(rule: dict[str, Any]) -> str:
    exceptions = [f"{level} in {name}, " for name, level in rule["severity_by_format"].items()]
    severity = "".join(exceptions) + rule["severity"] + (" elsewhere." if exceptions else ".")
    facts = {
        "Severity": severity,
        "Harm": rule["harm"],
        "Cause": rule["cause"],
        "Cure": rule["cure"],
    }
    items = [
        textwrap.fill(f"- **{label}:** {text}", 100, subsequent_indent="  ", break_on_hyphens=False)
        for label, text in facts.items()
    ]
    return f"\n## {rule['name']}\n\n{rule['summary']}\n\n" + "\n".join(items) + "\n"


def reference(program: str) -> str:
    rules = json.loads(subprocess.check_output([program, "explain", "--json"]))["rules"]
    example = subprocess.check_output([program, "explain", "label-range"], text=True)
    return INTRODUCTION.format(example=example) + "".join(map(describe, rules))


if __name__ == "__main__":
    sys.stdout.write(reference(sys.argv[1]))
