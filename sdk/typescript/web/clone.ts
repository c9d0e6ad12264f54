// @ts-expect-error core-js has no types
import clone from "core-js-pure/stable/structured-clone.js";

export const structuredClone: unknown = clone;
