// A tool. Install it with: rein plugin add word-count.ts
import type { Rein } from "./rein";

export default function (rein: Rein): void {
  rein.tool({
    name: "word_count",
    description: "Count the words of a text file.",
    parameters: {
      type: "object",
      properties: { path: { type: "string", description: "The file." } },
      required: ["path"],
    },
    returns: { type: "object", properties: { words: { type: "integer" } }, required: ["words"] },
    readOnly: true,
    async run({ path }: { path: string }, session) {
      // Through the session, so that the sandbox decides what can be read.
      const text = await session.readFile(path);
      return { words: text.match(/\S+/g)?.length ?? 0 };
    },
  });
}
