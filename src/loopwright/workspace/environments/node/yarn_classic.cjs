// Yarn 1 crashes on an .npmrc that exists and cannot be read, as the user's own is under confinement.
const fs = require("fs");

if (/(^|\/)yarn[^/]*$/.test(process.argv[1] || "")) {
  const exists = fs.exists;
  fs.exists = (path, answer) =>
    String(path).endsWith("/.npmrc") ? fs.readFile(path, (error) => answer(!error)) : exists(path, answer);
}
