// JSON as text, for envelopes: what passes through them is never converted.
import { JSON } from "json-as";
import { parse } from "./parse";

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;

export function quote(text: string): string {
  return JSON.stringify<string>(text);
}

/** The text of a JSON string, or "" for any other value. */
export function unquote(value: string | null): string {
  return value !== null && value.startsWith('"') ? parse<string>(value) : "";
}

/** Writes a JSON object. */
export class ObjectText {
  private members: string[] = [];

  raw(key: string, value: string): ObjectText {
    this.members.push(quote(key) + ":" + value);
    return this;
  }

  text(key: string, value: string): ObjectText {
    return this.raw(key, quote(value));
  }

  /** Adds nothing if the value is empty. */
  optional(key: string, value: string): ObjectText {
    return value.length > 0 ? this.text(key, value) : this;
  }

  toString(): string {
    return "{" + this.members.join(",") + "}";
  }
}

/** The members of a well-formed JSON object, each value as its JSON text. */
export function members(object: string): Map<string, string> {
  const found = new Map<string, string>();
  for (let at = object.indexOf('"'); at >= 0; at = object.indexOf('"', at)) {
    const keyEnd = stringEnd(object, at);
    const key = unquote(object.substring(at, keyEnd));
    const start = object.indexOf(":", keyEnd) + 1;
    at = valueEnd(object, start);
    found.set(key, object.substring(start, at).trim());
  }
  return found;
}

/** The elements of a well-formed JSON array, each as its JSON text. */
export function elements(array: string): string[] {
  const found: string[] = [];
  for (let start = 1; start < array.length; ) {
    const end = valueEnd(array, start);
    const element = array.substring(start, end).trim();
    if (element.length > 0) found.push(element);
    start = end + 1;
  }
  return found;
}

/** One of members, or null. */
export function member(object: Map<string, string>, key: string): string | null {
  return object.has(key) ? object.get(key) : null;
}

export function stringEnd(text: string, quoteAt: i32): i32 {
  let at = quoteAt + 1;
  while (at < text.length && text.charCodeAt(at) != QUOTE) {
    at += text.charCodeAt(at) == BACKSLASH ? 2 : 1;
  }
  return at + 1;
}

function valueEnd(text: string, at: i32): i32 {
  for (let depth = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    const brace = unit | 0x20; // a bracket becomes the brace that faces the same way
    if (unit == QUOTE) at = stringEnd(text, at) - 1;
    else if (brace == 0x7b) depth++;
    else if (depth == 0 && (unit == COMMA || brace == 0x7d)) break;
    else if (brace == 0x7d) depth--;
  }
  return at;
}

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

export function toBase64(data: Uint8Array): string {
  const digits = new Uint8Array(((data.length + 2) / 3) * 4).fill(0x3d);
  for (let at = 0; at < data.length; at += 3) {
    let group = 0;
    for (let i = 0; i < 3; i++) group = (group << 8) | (at + i < data.length ? <i32>data[at + i] : 0);
    for (let i = 0; i < 4 && at + i <= data.length; i++) {
      digits[(at / 3) * 4 + i] = BASE64.charCodeAt((group >> (18 - 6 * i)) & 63);
    }
  }
  return String.UTF8.decode(digits.buffer);
}

export function fromBase64(text: string): Uint8Array {
  const values = new Uint8Array(128);
  for (let i = 0; i < BASE64.length; i++) values[BASE64.charCodeAt(i)] = i;
  const length = text.length - (text.endsWith("==") ? 2 : text.endsWith("=") ? 1 : 0);
  const data = new Uint8Array((length * 3) / 4);
  for (let at = 0, bits = 0, count = 0, size = 0; at < length; at++) {
    bits = (bits << 6) | <i32>values[text.charCodeAt(at)];
    if ((count += 6) >= 8) data[size++] = bits >> (count -= 8);
  }
  return data;
}

export function toUTF8(text: string): ArrayBuffer {
  return String.UTF8.encode(text, false, String.UTF8.ErrorMode.REPLACE);
}
