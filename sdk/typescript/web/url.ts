// @ts-expect-error core-js has no types
import url from "core-js-pure/stable/url/index.js";
// @ts-expect-error core-js has no types
import searchParams from "core-js-pure/stable/url-search-params/index.js";

export const URL: unknown = url;
export const URLSearchParams: unknown = searchParams;
