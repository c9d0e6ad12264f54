/* exported declare */

// Writes operations and their JSON Schemas as TypeScript. A schema is a tool author's text,
// so it stays within comments and quotes, and what it can expand to is bounded.

/** @typedef {Record<string, any>} Schema */

const maxSchemaNodes = 1000;
const maxSchemaDepth = 16;
const maxSchemaText = 32 << 10;
const maxComment = 4000;

/** The keywords that a type cannot express, and that a comment shows instead. */
const constraints = ["default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "minItems", "maxItems"];

/** @type {(value: unknown) => value is Schema} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {string} name */
const keyOf = (name) => (/^[A-Za-z_$][\w$]*$/.test(name) && name !== "new" ? name : JSON.stringify(name));

/** @type {(text: string, indent: string) => string} */
function comment(text, indent) {
  text = text.slice(0, maxComment).replace(/\s+/g, " ").trim().replaceAll("*/", "*\\/");
  return text && `${indent}/** ${text} */\n`;
}

/** @type {(types: string[], operator: string) => string} */
function combine(types, operator) {
  types = [...new Set(types)];
  return types.length > 1 ? `(${types.join(operator)})` : types[0];
}

/** Writes the type of one schema document. */
class TypeWriter {
  /** @param {Schema} root */
  constructor(root) {
    this.root = root;
    this.nodes = 0;
    this.length = 0;
    /** @type {unknown[]} the schemas being written, outermost first */
    this.path = [];
  }

  /** @param {string} text */
  counted(text) {
    this.length += text.length;
    return text;
  }

  get full() {
    return this.nodes > maxSchemaNodes || this.length > maxSchemaText;
  }

  /**
   * @param {unknown} schema
   * @param {string} indent
   * @returns {string}
   */
  type(schema, indent) {
    this.nodes++;
    if (schema === false) return "never";
    if (this.path.includes(schema)) return "unknown /* nests like the type round it */";
    if (!isObject(schema) || this.full || this.path.length === maxSchemaDepth) return "unknown";
    this.path.push(schema);
    /** @type {(list: unknown) => string[]} */
    const each = (list) => (Array.isArray(list) ? list.slice(0, maxSchemaNodes).map((item) => this.type(item, indent)) : []);
    const unions = [each(schema.anyOf), each(schema.oneOf)].filter((types) => types.length > 0 && !types.includes("unknown"));
    const parts = [this.ownType(schema, indent), this.type(this.resolve(schema.$ref), indent), ...each(schema.allOf), ...unions.map((types) => combine(types, " | "))];
    this.path.pop();
    return combine(parts.filter((part) => part !== "unknown"), " & ") ?? "unknown";
  }

  /**
   * @param {unknown} reference
   * @returns {Schema | undefined}
   */
  resolve(reference) {
    if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
    const steps = reference.replace(/(%[0-7][0-9a-f])+/gi, decodeURIComponent).split("/").slice(1);
    return steps.reduce((at, step) => at?.[step.replaceAll("~1", "/").replaceAll("~0", "~")], this.root);
  }

  /**
   * @param {Schema} schema
   * @param {string} indent
   */
  ownType(schema, indent) {
    const values = "const" in schema ? [schema.const] : schema.enum;
    if (Array.isArray(values)) return this.counted(combine(values.map((value) => JSON.stringify(value)), " | ") ?? "never");
    const names = [schema.type ?? (schema.properties ? "object" : schema.items ? "array" : [])].flat();
    const types = names.map((name) =>
      name === "object" ? this.objectType(schema, indent)
      : name === "array" ? this.arrayType(schema, indent)
      : name === "integer" ? "number"
      : ["string", "number", "boolean", "null"].includes(name) ? name
      : "unknown");
    return combine(types, " | ") ?? "unknown";
  }

  /**
   * @param {Schema} schema
   * @param {string} indent
   */
  arrayType(schema, indent) {
    const tuple = schema.prefixItems ?? schema.items;
    if (!Array.isArray(tuple)) return `${this.type(schema.items, indent)}[]`;
    return `[${tuple.slice(0, maxSchemaNodes).map((item) => this.type(item, indent)).join(", ")}]`;
  }

  /**
   * @param {Schema} schema
   * @param {string} indent
   */
  objectType(schema, indent) {
    const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
    if (properties.length === 0) return schema.additionalProperties === false ? "{}" : `Record<string, ${this.type(schema.additionalProperties, indent)}>`;
    const required = new Set(Array.isArray(schema.required) ? schema.required : []);
    const inner = `${indent} `;
    const members = [];
    for (const [name, property] of properties) {
      const remark = this.counted(comment(this.remark(property), inner));
      members.push({ remark, text: `${this.counted(keyOf(name))}${required.has(name) ? "" : "?"}: ${bare(this.type(property, inner))}` });
      if (this.full) break;
    }
    if (members.length < properties.length) members.push({ remark: comment("More are not shown.", inner), text: "[key: string]: unknown" });
    if (members.every(({ remark, text }) => !remark && !text.includes("\n"))) return `{${members.map(({ text }) => text).join("; ")}}`;
    return `{\n${members.map(({ remark, text }) => `${remark}${inner}${text};\n`).join("")}${indent}}`;
  }

  /** @param {unknown} property */
  remark(property) {
    if (!isObject(property)) return "";
    const schema = { ...this.resolve(property.$ref), ...property };
    const facts = constraints.filter((key) => key in schema).map((key) => `${key} ${JSON.stringify(schema[key])}`);
    return `${schema.description ?? ""}${facts.length > 0 ? ` (${facts.join(", ")})` : ""}`;
  }
}

/**
 * Drops the parentheses round a whole type, if it has no others.
 * @param {string} type
 */
function bare(type) {
  return /^\([^()]*\)$/.test(type) ? type.slice(1, -1) : type;
}

/**
 * @param {Operation[]} operations
 * @returns {string}
 */
function declare(operations) {
  const indent = "  ";
  /** @param {Schema | undefined} schema */
  const typeOf = (schema) => (schema ? bare(new TypeWriter(schema).type(schema, indent)) : "Record<string, unknown>");
  /** @param {Operation} operation */
  const method = ({ name, description, inputSchema, outputSchema }) =>
    `${comment(description ?? "", indent)}${indent}${keyOf(name)}(input: ${typeOf(inputSchema)}): Promise<${typeOf(outputSchema)}>;\n`;
  const byTool = [...Map.groupBy(operations, ({ tool }) => tool)];
  return `declare const tools: {\n${byTool.map(([tool, own]) => ` ${keyOf(tool)}: {\n${own.map(method).join("")} };\n`).join("")}};\n`;
}
