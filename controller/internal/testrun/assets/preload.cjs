// Package managers start scripts past the shim: a version manager puts its own node first on PATH,
// and Yarn wraps the node that runs it.
const { basename, join } = require("path");
const manager = /^(npm|npx|pnpm|yarn)(-cli|pkg|-[\d.]+)?(\.c?js)?$/.exec(basename(process.argv[1] || ""));
if (manager) {
  const shims = join(__dirname, "..", "bin");
  process.env.PATH = `${shims}:${process.env.PATH}`;
  if (manager[1] === "yarn") process.execPath = join(shims, "node");
}
