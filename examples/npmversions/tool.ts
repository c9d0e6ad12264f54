// Answers questions about a package's versions, from npm's registry and with npm's own semver library.
import semver from "semver";
import { describe, env, handle, ToolError, warmUp } from "wasmtool-sdk";
import * as z from "zod";

/** The part of the registry's short record that we read. */
interface PackageRecord {
  "dist-tags": { latest: string };
  versions: Record<string, { deprecated?: string }>;
}

async function fetchRecord(name: string): Promise<PackageRecord> {
  const response = await fetch(`${env("NPM_REGISTRY")}/${name.replace("/", "%2F")}`, { headers: { accept: "application/vnd.npm.install-v1+json" } });
  if (response.status === 404) throw new ToolError("not_found", `npm has no package ${name}`);
  if (!response.ok) throw new ToolError("registry_failed", `the registry answered ${response.status}`);
  return (await response.json()) as PackageRecord;
}

describe({ name: "npm", version: "1.0.0", description: "Looks up versions of npm packages." });

handle(
  "resolve",
  {
    description: "Finds the highest version of a package that fits a range, and how far that is behind the latest.",
    input: z.strictObject({
      name: z.string().regex(/^(@[\w-][\w.-]*\/)?[\w-][\w.-]*$/).describe("Such as react or @types/node."),
      range: z.string().refine((range) => semver.validRange(range) !== null, "not a range such as ^1.2.0").default("*"),
    }),
    output: z.object({
      version: z.string(),
      latest: z.string(),
      behind: z.string().optional().describe("major, minor or patch, if the latest is newer."),
      deprecated: z.string().optional(),
    }),
    readOnly: true,
  },
  async ({ name, range }) => {
    const { versions, "dist-tags": { latest } } = await fetchRecord(name);
    const version = semver.maxSatisfying(Object.keys(versions), range);
    if (!version) throw new ToolError("no_match", `no version of ${name} fits ${range}; the latest is ${latest}`);
    const behind = semver.lt(version, latest) ? semver.diff(version, latest) : null;
    return { version, latest, behind: behind ?? undefined, deprecated: versions[version].deprecated };
  },
);

warmUp(() => semver.maxSatisfying(["1.0.0"], "^1.0.0"));
