// Finds the native program, which lies in a package of its own for each system.
"use strict";

const path = require("path");
const { version, optionalDependencies } = require("./package.json");

// findBinary returns the program's path, or throws an error that says what to do.
exports.findBinary = function () {
  const system = `${process.platform}-${process.arch}`;
  const name = `@trellis-gen/${system}`;
  if (!(name in optionalDependencies)) {
    const systems = Object.keys(optionalDependencies).map((other) => path.posix.basename(other));
    throw new Error(`there is no package for ${system}, only for ${systems.join(", ")}. Build the program with Go instead.`);
  }
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    throw new Error(
      `the package ${name}, which holds the program for this system, is not installed. ` +
        "Install again without --omit=optional; from archives, name that package's archive too. " +
        "A node_modules folder that was made on another system lacks it as well.",
    );
  }
  const installed = require(manifest).version;
  if (installed !== version) {
    throw new Error(`this is version ${version}, but ${name} is version ${installed}. Install the same version of both.`);
  }
  return path.join(path.dirname(manifest), process.platform === "win32" ? "trellis-gen.exe" : "trellis-gen");
};
