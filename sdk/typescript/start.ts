// The first code of a bundle, which runs before the author's.
import { core } from "./core.ts";
import { tool } from "./tool.ts";

/**
 * From this line and column of the bundle on, its lines are those of a file, from that
 * line. The file is a position in a list, where the SDK's own files have an empty name.
 */
export type Span = [line: number, column: number, file: number, fileLine: number];

/** Returns the files and the spans as JSON. build.js writes it at the end of the bundle. */
declare function wasmtoolSpans(): string;

let map: { files: string[]; spans: Span[] } | undefined;

core.locate = ({ line, column }) => {
  const { files, spans } = (map ??= JSON.parse(wasmtoolSpans()) as NonNullable<typeof map>);
  const span = spans.findLast((from) => from[0] < line || (from[0] === line && from[1] <= column));
  return span && files[span[2]] ? `${files[span[2]]}:${span[3] + line - span[0]}` : undefined;
};

core.serve({
  ...tool,
  // The arguments stay text, for raw handlers and large integers. No quote in the
  // operation's name is bare, so the first match is the one.
  call(request: string): Promise<string> {
    const split = request.indexOf('","with":') + 1;
    return tool.call(JSON.parse(request.slice('{"operation":'.length, split)) as string, request.slice(split + ',"with":'.length, -1));
  },
});
