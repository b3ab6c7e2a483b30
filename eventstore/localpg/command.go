package localpg

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// command prepares a Postgres program to work on the folder data while holding
// the lock running.
func (c *cluster) command(ctx context.Context, data, running *os.File, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(c.install.dir, program), args...)
	cmd.Dir = "/"
	cmd.ExtraFiles = []*os.File{data, running}
	// Neither our secrets nor the user's PG* variables are passed on.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name != "PATH" && !strings.HasSuffix(name, "LD_LIBRARY_PATH")
	})
	cmd.Env = append(cmd.Env, "LC_ALL=C", "TZ=UTC", "PGDATA="+reachable(c.account, data))
	// In a session of its own Postgres misses Ctrl-C, and so is still there
	// while the server finishes its writes.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: c.account}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// settingFlags layers the defaults, the caller's settings and fixed.
func (c *cluster) settingFlags(fixed map[string]string) []string {
	settings := map[string]string{
		"fsync":               "on",
		"timezone":            "UTC",
		"password_encryption": "scram-sha-256",
		"log_checkpoints":     "off",
	}
	maps.Copy(settings, c.Settings)
	maps.Copy(settings, fixed)
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		flags = append(flags, "-c", name+"="+settings[name])
	}
	return flags
}
