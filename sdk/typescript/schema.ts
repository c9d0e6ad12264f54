import { core } from "#core";

type Side = "input" | "output";

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
}

type Verdict<Value> = { value: Value; issues?: undefined } | { issues: readonly Issue[] };

/** A schema of zod, or of another library that follows Standard Schema and Standard JSON Schema. */
interface LibrarySchema<Value> {
  "~standard": {
    validate(value: unknown): Verdict<Value> | Promise<Verdict<Value>>;
    jsonSchema?: Record<Side, (options: { target: string; libraryOptions: Record<string, unknown> }) => Record<string, unknown>>;
  };
}

/** A zod schema, or a JSON Schema that is written out. */
export type Schema<Value> = LibrarySchema<Value> | { "~standard"?: never; [keyword: string]: unknown };

/** A recursive schema may make new parts for as long as it is followed. */
const maxCompiled = 2000;

/** How we write the types for which zod knows no JSON. */
const zodTypes: Record<string, object> = { bigint: { type: "integer" }, date: { type: "string", format: "date-time" } };

const zodOptions = {
  unrepresentable: "any",
  override: ({ zodSchema, jsonSchema }: { zodSchema: { _zod: { def: { type: string } } }; jsonSchema: object }) =>
    void Object.assign(jsonSchema, zodTypes[zodSchema._zod.def.type]),
};

/** Returns the JSON Schema for the manifest. */
export function toJSONSchema(schema: Schema<unknown> | undefined, side: Side): object | undefined {
  const library = schema?.["~standard"];
  if (!library) return schema;
  if (!library.jsonSchema) throw new TypeError("the schema's library gives no JSON Schema; use zod 4.2 or later (not zod/mini), or write the schema out");
  return { ...library.jsonSchema[side]({ target: "draft-2020-12", libraryOptions: zodOptions }), $schema: undefined };
}

/**
 * Reads arguments that have passed the JSON Schema. A library's schema then adds its
 * defaults, transforms and refinements.
 */
export async function read<Value>(schema: Schema<Value> | undefined, text: string): Promise<{ value: Value } | { problem: string }> {
  const value = core.parse(text);
  const library = schema?.["~standard"];
  if (!library) return { value: value as Value };
  let verdict = await library.validate(value);
  // A schema that asks for a number takes a large integer too, rounded.
  if (verdict.issues?.some(({ message }) => message.includes("received bigint"))) verdict = await library.validate(JSON.parse(text));
  return verdict.issues ? { problem: verdict.issues.map(describeIssue).join("; ") } : verdict;
}

/** As much of a zod schema's definition as leads to the schemas inside it. */
interface ZodSchema extends LibrarySchema<unknown> {
  _zod?: { def: Partial<Record<"element" | "innerType" | "in" | "valueType", ZodSchema>> & { shape?: Record<string, ZodSchema>; options?: ZodSchema[] } };
}

/**
 * zod compiles each object schema at its first use, which would be in every call and
 * cost twenty times the check. This uses each once, on members of no JSON type, so that
 * the check fails before it reaches the author's refinements and defaults.
 */
export async function compile(schema: Schema<unknown> | undefined): Promise<void> {
  const unfit = Symbol();
  const all = new Set([schema as ZodSchema | undefined]);
  for (const node of all) {
    if (!node?._zod) continue;
    const { shape, options = [], element, innerType, in: piped, valueType } = node._zod.def;
    if (all.size > maxCompiled) return;
    for (const inner of [...Object.values(shape ?? {}), ...options, element, innerType, piped, valueType]) all.add(inner);
    if (!shape) continue;
    try {
      await node["~standard"].validate(Object.fromEntries(Object.keys(shape).map((key) => [key, unfit])));
    } catch {
      // A preprocess step may refuse the sample.
    }
  }
}

function describeIssue({ message, path = [] }: Issue): string {
  const place = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}
