package scaffold

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

const goSDKModule = "github.com/wasmtool/wasmtool"

var notInVersion = regexp.MustCompile(`[^0-9A-Za-z]`)

// goSDKVersion is the version under which a Go module requires its copy of the SDK.
//
// The members of a workspace may not replace one version with different
// directories, so each has a version of its own. Go builds them all with the
// highest, which the revision makes the newest.
func goSDKVersion(module string) string {
	return fmt.Sprintf("v0.0.%d-%s", sdkRevision, notInVersion.ReplaceAllString(module, "-"))
}

// updateGoMod gives a project's go.mod the present goSDKVersion. It leaves alone
// one that takes the SDK from anywhere but the project's copy.
func updateGoMod(ctx context.Context, project string) error {
	if _, err := os.Stat(filepath.Join(project, "go.mod")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	listing, err := goModEdit(ctx, project, "-json")
	if err != nil {
		return err
	}
	type module struct{ Path, Version string }
	var goMod struct {
		Module  module
		Replace []struct{ Old, New module }
	}
	if err := json.Unmarshal(listing, &goMod); err != nil {
		return err
	}
	version := goSDKVersion(goMod.Module.Path)
	for _, replace := range goMod.Replace {
		if replace.Old.Path == goSDKModule && path.Clean(replace.New.Path) == SDKDir && replace.Old.Version != version {
			old, latest := strings.TrimSuffix(goSDKModule+"@"+replace.Old.Version, "@"), goSDKModule+"@"+version
			_, err := goModEdit(ctx, project, "-dropreplace="+old, "-replace="+latest+"=./"+SDKDir, "-require="+latest)
			return err
		}
	}
	return nil
}

func goModEdit(ctx context.Context, project string, flags ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", append([]string{"mod", "edit"}, flags...)...)
	cmd.Dir, cmd.Stderr = project, &stderr
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("nothing was written, since go mod edit failed in %s: %w\n%s", project, err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}
