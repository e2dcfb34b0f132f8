"""The installed library, from a project outside the tree."""

import shutil
import subprocess

import kit
from harnesses import KEY
from kit import ROOT, write
from packages import BUILD, TOOLCHAIN, cmake, needs_release
from scripted_model import call, say

pytestmark = needs_release


def build_example(t):
    """Returns the program, installed and with nothing left of what it was built from."""
    prefix, source, build = t.root / "a prefix", t.root / "source", t.root / "build"
    cmake("--install", BUILD, "--component=library", "--prefix", t.root / "first place")
    (t.root / "first place").rename(prefix)
    for each in prefix.glob("lib/cmake/rein/*"):
        assert str(ROOT) not in each.read_text()
    shutil.copytree(ROOT / "examples/embed", source)
    settings = [f"-DCMAKE_CXX_COMPILER={TOOLCHAIN}/bin/clang++", "-DCMAKE_LINKER_TYPE=MOLD"]
    settings += [f"-DCMAKE_PREFIX_PATH={prefix};{TOOLCHAIN}", "-GNinja", "-S", source, "-B", build]

    t.write("old/boost/version.hpp", '#define BOOST_LIB_VERSION "1_83"\n', t.root)
    refusal = cmake(*settings, f"-DREIN_BOOST_HEADERS={t.root}/old", succeeds=False)
    assert "needs the headers of Boost" in refusal
    cmake(*settings)
    cmake("--build", build)
    assert (build / "runtime/bwrap").is_file()
    cmake("--install", build, "--prefix", t.root / "installed")
    shutil.rmtree(prefix)
    shutil.rmtree(build)
    return t.root / "installed/stockroom/stockroom"


def test_the_example_runs_turns_with_only_the_parts_that_it_picked(t, monkeypatch):
    program = build_example(t)
    monkeypatch.setattr(kit, "REIN", str(program))
    outside = t.root / "outside.txt"
    script = [call("count_stock", item="bolts"), write("order.txt", "88 bolts\n")]
    script += [write(str(outside), "x"), say("Ordered."), call("bash", command="true"), say("No.")]
    out = t.run(script, "Order.", command="", task="Now run something.").exits(0)

    assert out.stdout == "Ordered.\nNo.\n" and out.prompts == ["Order.", "Now run something."]
    assert out.results[0] == "12" and 'no tool "bash"' in out.results[3]
    assert (t.ws / "order.txt").read_text() == "88 bolts\n"
    assert not outside.exists() and out.results[2].startswith("Error")
    request = out.steps[0].json()
    assert [tool["function"]["name"] for tool in request["tools"]] == ["count_stock", "write"]
    assert request["messages"][0]["content"] == "You run a stockroom. We want 100 of each item."
    assert [row["type"] for row in t.log()].count("turn/end") == 2

    symbols = subprocess.check_output([TOOLCHAIN / "bin/x86_64-conda-linux-gnu-nm", "-C", program])
    everything = (BUILD / "rein").read_bytes()
    assert b"write_tool_plugin" in symbols
    unpicked = "bash_tool_plugin edit_tool_plugin otel_plugin snapshots_plugin sqlite_store_plugin"
    for name in [*unpicked.split(), "JS_NewRuntime", "cmark_parser_new", "parse_command_line"]:
        assert name.encode() in everything and name.encode() not in symbols, name

    t.env["DEEPSEEK_API_KEY"] = None
    assert "DEEPSEEK_API_KEY" in t.run([], command="").exits(1).stderr
    t.env["DEEPSEEK_API_KEY"] = KEY
    assert "rein::image_role" in t.cli("__convert-image").exits(2).stderr
