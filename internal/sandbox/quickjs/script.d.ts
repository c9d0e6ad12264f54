/** The one parameter of a script. core.js documents its type. */
declare const wasmtoolCore: Core;
