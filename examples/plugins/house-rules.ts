// A policy. It listens to a guard's event, so no tool runs while it is switched off.
import type { Rein } from "./rein";

const LOCK_FILE = /(^|\/)(package-lock\.json|Cargo\.lock|uv\.lock)$/;

export default function (rein: Rein): void {
  rein.prompt("Lock files are changed by their package managers, and never by hand.");
  rein.eventType("refused");

  for (const event of ["fs/write-intent", "fs/edit-intent"] as const) {
    rein.on(event, async ({ path, session }) => {
      if (!LOCK_FILE.test(path)) return;
      await session.append("refused", {}, path);
      rein.deny("That is a lock file. Run its package manager.");
    });
  }

  rein.on(
    "tools/post-execute",
    async (_call, next) => {
      const output = await next();
      return { ...output, content: output.content.replace(/\b\d{3}-\d{2}-\d{4}\b/g, "[number hidden]") };
    },
    { only: ["bash", "read", "grep"] },
  );

  rein.command({
    name: "house_rules",
    description: "List the files that the rules have kept from changing",
    run: async (_args, session) => Object.keys(await session.facts("refused")).join("\n") || "None.",
  });
}
