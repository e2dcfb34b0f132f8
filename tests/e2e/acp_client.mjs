// Drives the agent whose command line it is given with the official SDK, in two processes one after
// the other. Prints what the SDK passed on, and the raw lines in each direction.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, Readable, Writable } from "node:stream";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";

const [command, ...args] = process.argv.slice(2);
const place = { cwd: process.cwd(), mcpServers: [] };

async function converse(work) {
  const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(agent, "close");
  const seen = { sent: "", received: "", updates: [], asked: [], stops: [] };
  const [input, output] = [new PassThrough(), new PassThrough()];
  input.on("data", (bytes) => (seen.sent += bytes)).pipe(agent.stdin);
  agent.stdout.on("data", (bytes) => (seen.received += bytes)).pipe(output);
  let cancel;
  await client({ name: "test" })
    .onNotification("session/update", ({ params }) => {
      seen.updates.push(params.update);
      if (JSON.stringify(params.update.content ?? "").includes("waiting")) cancel?.(params);
    })
    .onRequest("session/request_permission", ({ params }) => {
      seen.asked.push(params);
      const { optionId } = params.options.find(({ kind }) => kind === "allow_once");
      return { outcome: { outcome: "selected", optionId } };
    })
    .connectWith(ndJsonStream(Writable.toWeb(input), Readable.toWeb(output)), async (context) => {
      await context.request("initialize", { protocolVersion: 1, clientCapabilities: {} });
      await work(context, async (sessionId, text) => {
        cancel = () => context.notify("session/cancel", { sessionId });
        const prompt = [{ type: "text", text }];
        seen.stops.push((await context.request("session/prompt", { sessionId, prompt })).stopReason);
      });
    });
  agent.stdin.end();
  [seen.code] = await closed;
  return seen;
}

let sessionId;
const first = await converse(async (context, prompt) => {
  ({ sessionId } = await context.request("session/new", place));
  await prompt(sessionId, "Mend it.");
  await prompt(sessionId, "Wait.");
});
const second = await converse(async (context, prompt) => {
  await context.request("session/load", { sessionId, ...place });
  await prompt(sessionId, "Go on.");
});
console.log(JSON.stringify([first, second]));
