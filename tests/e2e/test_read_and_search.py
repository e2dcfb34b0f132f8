"""`read`, `glob` and `grep`: each result has a limit, and says how to get the rest."""

import os
import re

from kit import bash, read
from scripted_model import call, say


def test_following_the_offsets_gives_every_line_once(t):
    lines = [f"line {i} " + "x" * (i % 90) for i in range(5000)]
    t.write("f", "\n".join(lines))

    def script(step, request):
        more = re.search(r"offset=(\d+)\.\]$", request.json()["messages"][-1]["content"])
        return read("f", offset=int(more[1]) if more else 1) if more or not step else say("Ok.")

    results = t.run(script).exits(0).results
    assert re.findall(r"^\d+: (.*)$", "\n".join(results), re.MULTILINE) == lines
    assert max(map(len, results)) < 51_000 and results[-1].endswith("[End of file: 5000 lines.]")


def test_a_large_file_is_read_across_its_slices(t):
    t.write("f", "".join(f"{i:09}é\n" for i in range(1, 800_001)))
    first, across = t.results(read("f", limit=1), read("f", offset=349_525, limit=2))
    assert first.startswith("1: 000000001é\n[Lines 1-1") and "offset=2" in first
    assert across.startswith("349525: 000349525é\n349526: 000349526é\n[Lines")


def test_odd_files_are_readable_with_a_note(t):
    files = {"latin": b"caf\xe9\n", "binary": bytes(range(256)) * 999, "wide": "好" * 9999}
    files |= {"empty": "", "windows": b"\xef\xbb\xbfa\r\nb\r\n"}
    for name, content in files.items():
        t.write(name, content)
    latin, binary, wide, empty, windows = t.results(*map(read, files))
    assert latin.startswith("1: caf\ufffd\n") and '"encoding"' in latin
    assert "NUL" in binary and "\0" not in binary and len(binary) < 5000
    assert "29997 bytes" in wide and "cut -b" in wide and "\ufffd" not in wide
    assert empty == "[End of file: 0 lines.]" and windows.startswith("1: a\n2: b\n[End")


def test_what_cannot_be_read_says_why_and_never_hangs(t):
    os.mkfifo(t.ws / "pipe")
    (t.ws / "loop").symlink_to("loop")
    t.write("f", "a\n")
    names = {"absent": "not exist", ".": "folder", "pipe": "pipe", "/dev/zero": "device"}
    names |= {"loop": "symbolic links", "f\0x": "NUL", "~/f": "not expanded"}
    results = t.results(*map(read, names), read("f", offset=2))
    for result, says in zip(results, [*names.values(), "has 1 line"], strict=True):
        assert result.startswith("Error: ") and says in result


def project(t):
    t.write(".gitignore", "vendor/\n")
    names = ["src/old.py", "src/deep/new.py", ".hidden/h.py", "vendor/v.py", "vendor/only.js"]
    for age, name in enumerate([*names, ".git/g.py"]):
        os.utime(t.write(name, "needle\r\n--flag\n"), (age, age))


def test_glob_lists_the_newest_first_and_passes_over_ignored_folders(t):
    project(t)
    asked = [{"pattern": p} for p in ("*.py", "./src/*.py", f"{t.ws}/src/*.py", "*.js", "*.rs")]
    asked += [{"pattern": "*", "path": "src"}, {"pattern": "*.py", "path": "vendor"}]
    assert t.results(*(call("glob", **each) for each in asked)) == [
        ".hidden/h.py\nsrc/deep/new.py\nsrc/old.py",
        "src/old.py",
        "src/old.py",
        "vendor/only.js",
        f"No file under {t.ws} matches.",
        "src/deep/new.py\nsrc/old.py",
        "vendor/v.py",
    ]


def test_grep_gives_path_line_and_text(t):
    project(t)
    asked = [{"pattern": "needle$"}, {"pattern": "--flag", "path": "src/old.py"}]
    asked += [{"pattern": "(?i)NEEDLE", "include": "src/deep/*"}, {"pattern": "absent"}]
    assert t.results(*(call("grep", **each) for each in asked)) == [
        ".hidden/h.py:1:needle\nsrc/deep/new.py:1:needle\nsrc/old.py:1:needle",
        "src/old.py:2:--flag",
        "src/deep/new.py:1:needle",
        "No matches.",
    ]


def test_a_search_that_cannot_run_says_why(t):
    asked = [
        call("grep", pattern="("),
        call("glob", pattern="[a"),
        call("grep", pattern="x", path="no"),
    ]
    regex, glob, path = t.results(*asked)
    assert "unclosed group" in regex and "unclosed" in glob and "does not exist" in path


def test_all_of_a_long_list_is_in_the_file_that_it_names(t):
    t.write("f", "hit\n" * 3000)

    def script(step, request):
        last = request.json()["messages"][-1]["content"]
        if step == 1:
            assert "250 of 3000 matches" in last
            return bash("wc -l < " + re.search(r"all in (\S+)\.\]", last)[1])
        return say("Ok.") if step else call("grep", pattern="hit")

    assert t.run(script).exits(0).results[1] == "3000\n"
    assert not list(t.tmp.iterdir())


def test_a_glob_never_brings_back_what_is_ignored(t):
    project(t)
    t.write("src/vendor/v.py", "needle")
    wanted = "src/deep/new.py\nsrc/old.py"
    asked = [call("glob", pattern="src/**/*"), call("grep", pattern="needle", include="src/**")]
    assert t.results(*asked) == [wanted, wanted.replace(".py", ".py:1:needle")]


def test_glob_reaches_links_brackets_and_other_folders(t):
    t.write("app/[id]/page.tsx", "")
    outside = t.write("other/o.txt", "", t.root)
    (t.ws / "link.py").symlink_to(outside)
    patterns = ["app/[id]/*.tsx", "*.py", "../other/*.txt", f"{t.root}/other/*", "*/*/page.*"]
    found = t.results(*(call("glob", pattern=pattern) for pattern in patterns))
    assert found == ["app/[id]/page.tsx", "link.py", str(outside), str(outside), found[0]]


def test_grep_spans_lines_and_says_when_it_searched_nothing(t):
    t.write("a.py", "def f():\n    return 1\n")
    asked = [call("grep", pattern=r"f\(\):\n\s+return"), call("grep", pattern="f", include="a,b")]
    spanning, nothing = t.results(*asked)
    assert spanning == "a.py:1:def f():\na.py:2:    return 1" and "Nothing was searched" in nothing
