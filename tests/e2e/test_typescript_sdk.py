"""The package in sdk/typescript, built and then imported by its name."""

import json
import shutil
import subprocess

from kit import ROOT, bash, write
from scripted_model import call, say
from sdk_kit import example, pointed_at

DONE = say("Done.")
NODE = ROOT / ".toolchain/bin/node"
TSC = [NODE, ROOT / "node_modules/typescript/bin/tsc"]

PROGRAM = """
import { Rein, ReinError, run } from "rein-sdk";

const failure = (work: Promise<unknown>) => work.then(() => "none", (e: ReinError) => e.code);
const rein = new Rein();
const seen: string[] = [];
const session = await rein.session({
  ask: ["bash(touch *)"],
  onApproval: async ({ target }) => target === "bash: touch yes",
  onEvent: ({ type }) => seen.push(type),
  tools: [
    { name: "fails", description: "Fails.", run: () => Promise.reject(new Error("mine")) },
    { name: "quiet", description: "Says nothing.", run: () => undefined },
    {
      name: "stall",
      description: "Waits to be cancelled.",
      run: (_, signal) => new Promise((resolve) => {
        signal.onabort = () => resolve(seen.push("aborted"));
        void session.cancel();
      }),
    },
  ],
});
const first = (await session.run("one")).level;
const ended = seen.includes("turn/end");
const second = (await session.run("two")).reason;
await session.close();
await session.close();
const third = await (await rein.resume(session.id, { verify: ["false"] })).run("three");
const wrong = await rein.session({ sandbox: "odd" }).catch((e) => e instanceof ReinError);
await rein.close();
const closed = await failure(session.run("four"));
const unstarted = await failure(new Rein({ args: ["--no-such-flag"] }).session());
process.env.REIN_EXECUTABLE = "./absent";
const missing = await failure(run("five"));
const aborted = seen.includes("aborted");
console.log(JSON.stringify([first, ended, second, aborted, third.level, third.reason]));
console.log(JSON.stringify([wrong, closed, unstarted, missing]));
"""


def test_the_manual_and_then_approvals_events_cancel_resume_and_errors(t):
    app = t.root / "app"
    package = app / "node_modules/rein-sdk"
    subprocess.run([*TSC, "-p", ROOT / "sdk/typescript", "--outDir", package / "dist"], check=True)
    shutil.copy(ROOT / "sdk/typescript/package.json", package)
    sources = [t.write("a.mts", example("TypeScript"), app), t.write("b.mts", PROGRAM, app)]
    options = ["--strict", "--skipLibCheck", "--target", "es2023", "--module", "nodenext"]
    options += ["--typeRoots", ROOT / "node_modules/@types", "--types", "node"]
    subprocess.run([*TSC, *options, *sources], check=True)

    def node(name):
        return subprocess.check_output([NODE, app / name], text=True, timeout=60)

    t.write("test.sh", "test -e fixed")
    script = [call("stock", item="bolt"), write("fixed", ""), say("a\u2028b")]
    with pointed_at(t, script) as sent:
        assert node("a.mjs") == "verified a\u2028b\n"
    assert sent.results[0] == "12"

    script = [bash("touch yes"), bash("touch no"), call("fails"), call("quiet"), bash("true"), DONE]
    with pointed_at(t, [*script, call("stall"), *[DONE] * 4]) as sent:
        runs, errors = map(json.loads, node("b.mjs").splitlines())
    assert runs == ["done", True, "cancelled", True, "stopped", "checks"]
    assert errors == [True, "CLOSED", "CLOSED", "NOT_INSTALLED"]
    assert (t.ws / "yes").exists() and not (t.ws / "no").exists()
    assert "Error: mine" in sent.results[2] and {"one", "two", "three"} <= set(sent.prompts)
