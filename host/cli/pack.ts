import type { Command } from "commander";
import { stateBytes } from "../axion/schema.ts";
import { hex } from "../base/bytes.ts";
import { type CommonOptions, define, print, remark } from "./command.ts";

export function register(program: Command): void {
  define(program, "check <pack>", "check a pack for errors", "orix check fridge.axion").action(
    async (pack: string, options: CommonOptions) => {
      const { checkPack } = await import("../pack/check.ts");
      const schema = await checkPack(pack);
      const { namespace, entities, inputs, rules } = schema;
      const warnings = (await import("../axion/unknown-units.ts")).unknownUnits(schema);
      for (const warning of warnings) remark(warning);
      const result = {
        ok: true,
        namespace,
        entities: entities.map(({ name }) => name),
        inputs,
        rules: [...new Set(rules.map(({ name }) => name))],
        warnings,
      };
      print(
        options,
        result,
        () =>
          `${namespace} has no errors. Entities: ${result.entities.join(", ")}. Inputs: ${inputs}. Rules: ${result.rules.length}.`,
      );
    },
  );

  define(program, "build <pack>", "compile a pack to a bundle and two wasm modules", "orix build fridge --out build")
    .requiredOption("--out <folder>", "where to write them")
    .action(async (pack: string, options: CommonOptions & { out: string }) => {
      const { writePack } = await import("../pack/write.ts");
      const bundle = await writePack(pack, options.out);
      const result = {
        digest: hex(bundle.digest),
        tinyBytes: bundle.tiny.length,
        stateBytes: stateBytes(bundle.schema),
      };
      print(options, result, () => [
        `Built ${bundle.schema.namespace} in ${options.out}`,
        `digest     ${result.digest}`,
        `tiny.wasm  ${result.tinyBytes} bytes`,
        `state      ${result.stateBytes} bytes on a device`,
      ]);
    });
}
