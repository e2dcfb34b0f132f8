"""`edit` and `write` change the bytes that they name and no others."""

import os
import resource

import pytest

from kit import bash, edit, read, write
from scripted_model import say


def edited(t, before, old, new, **more):
    path = t.write("f", before)
    return t.results(read("f"), edit("f", old, new, **more))[1], path.read_bytes()


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\nc\r\n"),
        (b"a\r\nb\nc\r\n", "b", "b\nx", b"a\r\nb\nx\nc\r\n"),
        (b"\xef\xbb\xbfn=1\n", "n=1", "n=2", b"\xef\xbb\xbfn=2\n"),
        (b"# caf\xe9\nn=1\n", "n=1", "n=2", b"# caf\xe9\nn=2\n"),
        (b"a\nn=1", "n=1", "n=2", b"a\nn=2"),
        (b"a\0b", "b", "$& \\1", b"a\0$& \\1"),
    ],
)
def test_nothing_outside_the_match_changes(t, before, old, new, after):
    assert edited(t, before, old, new)[1] == after


@pytest.mark.parametrize(
    ("name", "codec", "mark", "word"),
    [
        ("latin-1", "latin-1", "", "café"),
        ("GBK", "gbk", "", "你好"),
        ("Shift_JIS", "shift_jis", "", "表示"),
        ("UTF-16", "utf-16-le", "\ufeff", "🙂"),
        ("utf-16", "utf-16-be", "\ufeff", "🙂"),
        ("UTF-16LE", "utf-16-le", "", "é"),
    ],
)
def test_a_named_encoding_is_read_edited_and_rewritten(t, name, codec, mark, word):
    path = t.write("f", f"{mark}{word}\r\nend\r\n".encode(codec))
    shown, _ = t.results(
        read("f", encoding=name), edit("f", word, f"{word}\n{word}", encoding=name)
    )
    assert shown.startswith(f"1: {word}\n2: end\n")
    assert path.read_bytes() == f"{mark}{word}\r\n{word}\r\nend\r\n".encode(codec)
    t.results(read("f"), write("f", f"{word}\n", encoding=name))
    assert path.read_bytes() == f"{mark}{word}\r\n".encode(codec)


@pytest.mark.parametrize(
    ("before", "old", "new", "more", "says"),
    [
        (b"x\nx\n", "x", "y", {}, "lines 1, 2"),
        (b"one\n\tcount = 1\n", "    count = 1", "y", {}, "2: \tcount = 1"),
        (b"x", "x", "x", {}, "the same"),
        (b"caf\xe9 x", "x", "é", {}, "not UTF-8"),
        (b"caf\xe9 x", "x", "你", {"encoding": "CP1252"}, "no way to write"),
        (b"caf\xe9 x", "x", "你", {"encoding": "CP1252//IGNORE"}, "no encoding"),
        (b"caf\xe9 x", "x", "y", {"encoding": "ascii"}, "at byte 3"),
        (b"\x87\x90 x", "x", "y", {"encoding": "CP932"}, "outside your edit"),
        ("ab".encode("utf-16"), "a", "cd", {}, "UTF-16"),
        ("表示".encode("shift_jis"), "\\", "/", {}, "inside a character"),
    ],
)
def test_an_edit_that_cannot_be_exact_changes_nothing(t, before, old, new, more, says):
    result, after = edited(t, before, old, new, **more)
    assert after == before and result.startswith("Error: ") and says in result


def test_mode_links_and_attributes_stay(t):
    plain, linked = t.write("plain.sh", "echo 1\n"), t.write("linked.sh", "echo 1\n")
    (t.ws / "soft").symlink_to("plain.sh")
    (t.ws / "hard").hardlink_to(linked)
    for path in (plain, linked):
        if os.geteuid() == 0:
            os.chown(path, 1234, 5678)
        path.chmod(0o751)
    before = plain.stat()
    t.results(*(step for n in ("soft", "hard") for step in (read(n), edit(n, "echo 1", ":"))))
    assert (t.ws / "soft").is_symlink() and (t.ws / "hard").samefile(linked)
    for path in (plain, linked):
        after = path.stat()
        assert path.read_text() == ":\n"
        assert (after.st_mode, after.st_uid, after.st_gid) == (0o100751, before[4], before[5])
    assert len(list(t.ws.iterdir())) == 4


def test_extended_attributes_stay(t):
    path = t.write("f", "a")
    try:
        os.setxattr(path, "user.note", b"kept")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    t.results(read("f"), edit("f", "a", "b"))
    assert (path.read_text(), os.getxattr(path, "user.note")) == ("b", b"kept")


@pytest.mark.parametrize("hard_link", [False, True])
def test_a_write_that_fails_midway_leaves_the_file_as_it_was(t, hard_link):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    path = t.write("f", "precious\n")
    if hard_link:
        (t.ws / "twin").hardlink_to(path)
    script = [read("f"), write("f", "x" * 60_000), say("Done.")]
    assert "too large" in t.run(script, preexec_fn=small_files).exits(0).results[1]
    assert path.read_text() == "precious\n" and not list(t.ws.glob(".*"))


def test_a_new_file_gets_its_folders_and_follows_the_umask(t):
    (t.ws / "link").symlink_to("new/dir/f.txt")
    t.results(write("link", "x\n"), edit("new/dir/f.txt", "x", "y"))
    path = t.ws / "new/dir/f.txt"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("y\n", 0o644)


@pytest.mark.parametrize("change", [write("f", "mine"), edit("f", "old", "mine")])
def test_a_file_that_was_not_read_or_has_changed_is_left_alone(t, change):
    path = t.write("f", "old 1")
    same_size_and_time = bash("cp -p f was; printf 'old 2' > f; touch -r was f")
    results = t.results(change, read("f"), same_size_and_time, change)
    assert "not read it" in results[0] and "has changed" in results[3]
    assert path.read_text() == "old 2"


def test_a_change_of_mode_alone_needs_no_new_read(t):
    t.results(write("f", "a"), bash("chmod +x f"), edit("f", "a", "b"))
    assert (t.ws / "f").read_text() == "b"


def test_that_policy_is_a_plugin(t):
    path = t.write("f", "old")
    off = t.patch("- {id: read-before-write, disabled: true}")
    t.run([write("f", "new"), say("Done.")], off).exits(0)
    assert path.read_text() == "new"
