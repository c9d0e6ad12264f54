// MCP content blocks: what a model may see or hear beside the output. Pass one to attach.
import { toBase64 } from "#core";

export interface Content {
  type: string;
  [field: string]: unknown;
}

/** A block of text. */
export const text = (text: string): Content => ({ type: "text", text });

/** An image of a type such as "image/png". */
export const image = (mimeType: string, data: Uint8Array): Content => ({ type: "image", mimeType, data: toBase64(data) });

/** Sound of a type such as "audio/wav". */
export const audio = (mimeType: string, data: Uint8Array): Content => ({ type: "audio", mimeType, data: toBase64(data) });

/** An embedded document, of text or bytes. */
export const resource = (uri: string, data: string | Uint8Array, mimeType?: string): Content => ({
  type: "resource",
  resource: { uri, mimeType, ...(typeof data === "string" ? { text: data } : { blob: toBase64(data) }) },
});

/** A pointer to a document. */
export const resourceLink = (uri: string, name: string, mimeType?: string): Content => ({ type: "resource_link", uri, name, mimeType });
