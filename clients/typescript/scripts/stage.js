// Lays out the two npm packages for this platform: node stage.js BINARY LICENCES FOLDER

import { chmodSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-arm64", "win32-x64"];

const [binary, licences, folder] = process.argv.slice(2);
if (!binary || !licences || !folder) throw new Error("usage: node stage.js BINARY LICENCES FOLDER");
const platform = `${process.platform}-${process.arch}`;
if (!PLATFORMS.includes(platform)) throw new Error(`There is no npm package for ${platform}.`);

const source = fileURLToPath(new URL("..", import.meta.url));
const { scripts: _, devDependencies: __, ...main } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
const manifests = {
  // These are added only here, since `npm ci` in the checkout would look for them in a registry.
  main: {
    ...main,
    optionalDependencies: Object.fromEntries(PLATFORMS.map((each) => [`forkdesk-${each}`, main.version])),
  },
  platform: {
    name: `forkdesk-${platform}`,
    version: main.version,
    description: `The forkdesk program for ${platform}. The package forkdesk runs it`,
    license: main.license,
    os: [process.platform],
    cpu: [process.arch],
    libc: process.platform === "linux" ? ["glibc"] : undefined,
    preferUnplugged: true,
  },
};

for (const [name, manifest] of Object.entries(manifests)) {
  cpSync(licences, join(folder, name), { recursive: true });
  writeFileSync(join(folder, name, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}
cpSync(join(source, "dist"), join(folder, "main/dist"), { recursive: true });
const carried = join(folder, "platform/bin", basename(binary));
mkdirSync(join(folder, "platform/bin"));
cpSync(binary, carried);
chmodSync(carried, 0o755);
