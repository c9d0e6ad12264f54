import { core } from "../core.ts";
import { bytesOf } from "./bytes.ts";

export class TextEncoder {
  readonly encoding = "utf-8";

  encode(text: string = ""): Uint8Array<ArrayBuffer> {
    return core.encode(String(text).toWellFormed());
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const fitting = this.encode(text).subarray(0, target.length);
    const bytes = fitting.subarray(0, wholeLength(fitting));
    target.set(bytes);
    return { read: core.decode(bytes).length, written: bytes.length };
  }
}

/** Reads UTF-8, and no other encoding. Each byte of a broken character becomes a U+FFFD. */
export class TextDecoder {
  readonly encoding = "utf-8";
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;
  /** The end of the last chunk of a stream, if it stopped inside a character. */
  #held: Uint8Array = new Uint8Array();
  #atStart = true;

  constructor(label: string = "utf-8", { fatal = false, ignoreBOM = false } = {}) {
    if (!/^\s*utf-?8\s*$/i.test(label)) throw new RangeError(`TextDecoder reads only UTF-8 here, not ${label}; a package such as @kayahr/text-encoding reads others`);
    this.fatal = fatal;
    this.ignoreBOM = ignoreBOM;
  }

  decode(data: ArrayBuffer | ArrayBufferView = new Uint8Array(), { stream = false } = {}): string {
    const all = this.#held.length > 0 ? Uint8Array.from([...this.#held, ...bytesOf(data)]) : bytesOf(data);
    const bytes = stream ? all.subarray(0, wholeLength(all)) : all;
    this.#held = all.slice(bytes.length);
    const text = core.decode(bytes).toWellFormed();
    if (this.fatal && text.includes("\ufffd") && core.encode(text).join() !== bytes.join()) throw new TypeError("the data is not valid UTF-8");
    const hasBOM = this.#atStart && !this.ignoreBOM && text.startsWith("\ufeff");
    this.#atStart = !stream || (this.#atStart && text === "");
    return hasBOM ? text.slice(1) : text;
  }
}

/** Returns the length of UTF-8 without a last character that is cut off. */
function wholeLength(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    // A first byte begins with as many ones as its character has bytes.
    const ones = Math.clz32(~(bytes[bytes.length - back] << 24));
    if (ones !== 1) return ones > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}
