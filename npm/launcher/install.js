// Puts the native program in the launcher's place. A hook runs before every tool call, and Node
// takes several times as long to start as the hook does to run.
"use strict";

const fs = require("fs");
const path = require("path");
const { findBinary } = require("./binary.js");

const isGlobal = process.env.npm_config_global === "true" || process.env.npm_config_location === "global";
// Other package managers hand the launcher to Node, whatever it holds by then.
const isNpm = (process.env.npm_config_user_agent ?? "").startsWith("npm/");

function replaceLauncher(binary) {
  const launcher = path.join(__dirname, "trellis-gen");
  fs.copyFileSync(binary, `${launcher}.new`);
  fs.renameSync(`${launcher}.new`, launcher);
}

// On Windows npm puts three scripts on the PATH, which all start Node. A client that uses no shell
// finds none of them, and PowerShell refuses its own by default. So a program takes their place.
function replaceShims(binary) {
  const command = path.join(__dirname, "..", "..", "trellis-gen");
  if (!fs.existsSync(`${command}.cmd`)) {
    return;
  }
  fs.copyFileSync(binary, `${command}.new`);
  if (fs.existsSync(`${command}.exe`)) {
    // A program that is running can be moved, but neither replaced nor deleted.
    const old = path.join(fs.mkdtempSync(`${command}.old-`), "trellis-gen.exe");
    fs.renameSync(`${command}.exe`, old);
    fs.rm(path.dirname(old), { recursive: true }, () => {});
  }
  fs.renameSync(`${command}.new`, `${command}.exe`);
  for (const ending of ["", ".cmd", ".ps1"]) {
    fs.rmSync(command + ending, { force: true });
  }
}

try {
  const binary = findBinary();
  if (isNpm && process.platform !== "win32") {
    replaceLauncher(binary);
  } else if (isNpm && isGlobal) {
    replaceShims(binary);
  }
} catch (error) {
  console.error(`trellis-gen: ${error.message}`);
  // A project's other packages are still of use, and the launcher says the same when it is run.
  process.exitCode = isGlobal ? 1 : 0;
}
