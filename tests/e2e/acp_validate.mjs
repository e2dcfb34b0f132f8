// Reads a JSON list of [[method, kind], value] from stdin, and prints what breaks the ACP schema.
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const path = `${import.meta.dirname}/../../node_modules/@agentclientprotocol/sdk/schema/v1/schema.json`;
const { $defs } = JSON.parse(readFileSync(path));
const quick = { validateSchema: false, meta: false, inlineRefs: false, code: { optimize: false } };
const ajv = new Ajv({ strict: false, validateFormats: false, ...quick });
ajv.addSchema({ $defs }, "acp");

// The top level takes anything as an extension, so each message is held to its method's own shape.
function definitionOf([method, ending]) {
  const fits = (name) => $defs[name]["x-method"] === method && name.endsWith(ending);
  return method === null ? ending : Object.keys($defs).find(fits);
}

const faults = JSON.parse(readFileSync(0)).flatMap(([what, value]) => {
  const name = definitionOf(what);
  if (name && ajv.validate(`acp#/$defs/${name}`, value)) return [];
  return [`${JSON.stringify(value)} is no ${what}: ${ajv.errorsText()}`];
});
console.log(JSON.stringify(faults));
