// Preloaded into Node servers that would listen on every interface. It prints the port, so that
// one that is given port 0 can be found.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  // A named host would be looked up first, and callers read the address at once.
  const handle = require("node:net")._createServerHandle("127.0.0.1", Number(port), 4);
  const done = rest.find((each) => typeof each === "function");
  if (done) this.once("listening", done);
  listen.call(this, handle);
  if (process.env.PORT) console.error(`bound to port ${this.address().port}.`);
  return this;
};
