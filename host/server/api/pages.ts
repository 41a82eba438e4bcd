// The Deck's files. They hold no data, so they need no token.

import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { built, packageRoot } from "../../base/paths.ts";

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

export interface Pages {
  files: Map<string, { type: string; bytes: Buffer }>;
  /** For every answer. */
  headers: Record<string, string>;
}

export function readPages(): Pages {
  const { resolve } = createRequire(import.meta.url);
  const folders = [fileURLToPath(built("deck")), join(packageRoot, "host", "deck", "static")];
  const paths = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const files: Pages["files"] = new Map();
  for (const path of [...paths, resolve("uplot/dist/uPlot.esm.js"), resolve("uplot/dist/uPlot.min.css")]) {
    const type = TYPES[extname(path)];
    if (type)
      files.set(path.endsWith("index.html") ? "/" : `/deck/${basename(path)}`, { type, bytes: readFileSync(path) });
  }
  // An import map must be inline.
  const [, importMap] = /<script type="importmap">(.*?)<\/script>/s.exec(files.get("/")!.bytes.toString())!;
  const policy = [
    "default-src 'none'",
    `script-src 'self' 'sha256-${hash("sha256", importMap.replaceAll("\r", ""), "base64")}'`,
    ...["style-src", "img-src", "connect-src"].map((directive) => `${directive} 'self'`),
    ...["base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ];
  const headers = {
    "content-security-policy": policy.join("; "),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  };
  return { files, headers };
}
