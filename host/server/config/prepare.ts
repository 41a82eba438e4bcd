// All that a server needs from files and the vault, as plain data. It runs in a process of its own (see apart.ts).

import { readFileSync } from "node:fs";
import { isIPv4 } from "node:net";
import { createSecureContext } from "node:tls";
import { parseVerifierKey } from "../../airlock/verifier.ts";
import { orixHome } from "../../base/home.ts";
import type { Bundle } from "../../pack/bundle.ts";
import { checkAdvisers } from "../../plugins/advisers/config.ts";
import type { BridgePlan } from "../../plugins/bridges/bridge.ts";
import { planBridges } from "../../plugins/bridges/list.ts";
import type { Secret, Tls } from "../../readings/yaml/shapes.ts";
import type { WorldPlan } from "../../runtime/plan.ts";
import { groupsOf } from "../../world/encrypted.ts";
import { type Enrolments, readEnrolments } from "../keys/enrolment.ts";
import { vaultStamp } from "../keys/keyring.ts";
import { type OwnKeys, readOwnKeys } from "../keys/own.ts";
import { type ConfigFile, type Path, readConfig } from "./config.ts";
import { loadBoth, planOf } from "./plans.ts";
import type { Config } from "./shape.ts";

export interface Prepared {
  /** Each secret has its `text`, and so has each TLS file. */
  config: Config;
  worlds: WorldPlan[];
  bundles: Bundle[];
  bridges: BridgePlan[];
  enrolments: Enrolments;
  own: OwnKeys;
  stamp: number | undefined;
  isBrokerLocal: boolean;
}

function isLoopback({ host }: { host: string }): boolean {
  return host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
}

/** Anything in the configuration that has the shape of a secret, wherever it is. */
function secretsIn(value: unknown, path: Path): [Path, Secret][] {
  if (typeof value !== "object" || value === null || path[0] === "worlds") return [];
  if ("secret" in value && typeof value.secret === "string") return [[path, value as Secret]];
  return Object.entries(value).flatMap(([key, part]) => secretsIn(part, [...path, Array.isArray(value) ? +key : key]));
}

async function openSecrets({ fail }: ConfigFile, part: Partial<Config>): Promise<void> {
  const secrets = secretsIn(part, []);
  if (secrets.length === 0) return;
  const [{ withVault }, { checkName, release }] = await Promise.all([
    import("../../airlock/vault.ts"),
    import("../../airlock/secrets.ts"),
  ]);
  await withVault(orixHome(), (vault) => {
    for (const [path, secret] of secrets) {
      const name = secret.secret!;
      checkName(name);
      if (!vault.contents.secrets.has(name))
        fail(path, `The vault has no secret "${name}". Run: orix airlock set ${name}`);
      secret.text = release(vault, name).value;
    }
  });
}

function readTls({ locate, fail }: ConfigFile, path: Path, tls: Tls | undefined, url: string | undefined): void {
  if (!tls) return;
  if (url?.startsWith("mqtt:")) fail(path, "TLS is used only with an mqtts:// URL. Change the URL.");
  if (!tls.cert !== !tls.key || (!url && !tls.cert)) fail(path, 'Give both "cert" and "key".');
  for (const [key, part] of Object.entries(tls)) {
    try {
      if (!part.secret) part.text = readFileSync(locate(part.text!), "utf8");
    } catch (error) {
      fail([...path, key], `${(error as Error).message}. Check the path.`);
    }
    if (!part.text!.includes("-----BEGIN")) fail([...path, key], 'Give a file in PEM format, which has "-----BEGIN".');
  }
  try {
    createSecureContext({ cert: tls.cert?.text, key: tls.key?.text });
  } catch (error) {
    fail(
      path,
      `The certificate and key cannot be used (${(error as Error).message}). Give a pair, with no passphrase.`,
    );
  }
}

export async function prepareStore(file: ConfigFile): Promise<void> {
  const { store } = file.config;
  await openSecrets(file, { store });
  if (store?.tls && store.url.endsWith("=disable"))
    file.fail(["store"], 'The URL turns TLS off. Change it, or remove "tls".');
  readTls(file, ["store", "tls"], store?.tls, store?.url);
}

function check(file: ConfigFile): void {
  const { config, fail } = file;
  const { broker, http, upstream, webhooks, worlds, serial } = config;
  if (!broker.url === !broker.listen)
    fail(["broker"], 'Give either "url", for a broker that runs, or "listen", for the embedded one.');
  if (broker.listen && !broker.username !== !broker.password)
    fail(["broker"], 'Give both "username" and "password", or neither.');
  if (!isLoopback(http.listen) && !http.token?.text) {
    fail(["http"], "Beyond loopback it needs a token. Write: http: { listen: ADDRESS, token: { secret: http-token } }");
  }
  if (config.name === "1") fail(["name"], "Topics under orix/1 carry frames. Choose another name.");
  for (const [index, { url }] of webhooks.entries()) {
    if (!/^https?:\/\/[^/@]+(\/|$)/.test(url.text ?? "") || !URL.canParse(url.text!)) {
      fail(["webhooks", index], 'Give a URL that starts with http:// or https://. A password goes in "token".');
    }
    if (webhooks.findIndex((other) => other.url.text === url.text) < index)
      fail(["webhooks", index], "This is listed twice. Remove one.");
  }
  for (const [index, { device }] of serial.entries()) {
    if (Object.hasOwn(worlds, device))
      fail(["serial", index], "A world has this name. Enrol the device under another.");
    serial[index].path = file.locate(serial[index].path);
  }
  readTls(file, ["broker", "tls"], broker.tls, broker.url);
  readTls(file, ["upstream", "tls"], upstream?.tls, upstream?.url);
}

export async function prepare(path: string): Promise<Prepared> {
  const file = readConfig(path);
  const { config } = file;
  const worlds: WorldPlan[] = [];
  for (const [name, world] of Object.entries(config.worlds)) worlds.push(await planOf(file, name, world));
  const bundles: Bundle[] = [];
  for (const [index, pack] of config.packs.entries()) {
    bundles.push(...(await loadBoth(file, ["packs", index], pack)).filter((bundle) => bundle !== undefined));
  }
  await openSecrets(file, { ...config, store: undefined });
  await prepareStore(file);
  check(file);
  for (const [index, key] of config.upstream?.signers.entries() ?? [])
    await file.at(["upstream", "signers", index], () => parseVerifierKey(key));
  checkAdvisers(config.advisers, worlds, file.fail);
  const isBrokerLocal = isLoopback(config.broker.listen ?? { host: "" });
  const bridges = planBridges(config.bridges, {
    config,
    worlds,
    isBrokerLocal,
    fail: file.fail,
    readTls: (at, tls, url) => readTls(file, at, tls, url),
  });
  const own = (await readOwnKeys({ groups: groupsOf(...worlds.map(({ bundle }) => bundle.schema)) }))!;
  const enrolments = await readEnrolments(new Map());
  return {
    config,
    worlds,
    bundles,
    bridges,
    enrolments,
    own,
    stamp: vaultStamp(),
    isBrokerLocal,
  };
}
