// Starts Chromium and `tcmpi view`. The benchmark uses this too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

/** @param {string[]} names @returns {string | undefined} */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(existsSync);
}

export const CHROMIUM =
  process.env.CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome");

export function launchBrowser() {
  return chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Resolves once it has printed its URL.
 * @param {string} tcmpi @param {string[]} words @param {NodeJS.ProcessEnv} env
 */
export async function startServer(tcmpi, words, env = process.env) {
  const server = spawn(tcmpi, ["view", ...words], { env });
  const ended = once(server, "close");
  let [printed, complaints] = ["", ""];
  server.stderr.on("data", (text) => (complaints += text));
  await new Promise((resolve, reject) => {
    server.stdout.on("data", (text) => (printed += text).includes("Ctrl-C") && resolve(null));
    ended.then(() => reject(new Error(`tcmpi view ended: ${complaints}`)));
  });
  const stop = async () => {
    server.kill();
    await ended;
  };
  return { url: /http:\S+/.exec(printed)?.[0] ?? "", pid: server.pid, stop };
}
