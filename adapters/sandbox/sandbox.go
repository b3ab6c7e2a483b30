// Package sandbox runs a program in bubblewrap, for rigs, agent runs and script
// steps. It is a namespace sandbox on the host's kernel, not a virtual machine.
//
// The program is never root. It sees the system folders read-only, an empty
// /tmp and home, and the listed paths; its environment is only what is listed;
// its network is a loopback of its own; and it dies with the server, together
// with everything that it started.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Home is the program's home folder, which is in memory and ends with it.
const Home = "/home/sandbox"

// Spec says what to run, and what it may reach.
type Spec struct {
	// Argv[0] is looked up inside the sandbox, on its PATH.
	Argv []string
	// Dir is the working folder; without it, Home.
	Dir string
	// Env holds NAME=value. It adds to and overrides HOME, PATH and LANG, and is
	// not shown in the host's process list.
	Env []string
	// ReadOnly and Writable are absolute host paths, seen under the same names.
	// One may lie inside another. See Give for a server that is root.
	ReadOnly, Writable []string
	// Renamed maps a path in the sandbox to the host's path that it shows, read-only.
	Renamed map[string]string
	// Devices are added to the few that every sandbox has.
	Devices []string
	Limits  Limits

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Files become the descriptors from 3 on.
	Files []*os.File

	// Unconfined runs the program on the host as the server's user, with that
	// user's HOME and PATH, for hosts and programs that cannot have a sandbox.
	// Kill ends its process group, but the server's death ends only the program
	// itself, and only on Linux.
	Unconfined bool
}

var systemPaths = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}

// etcPaths are what programs need of /etc. The rest may hold the host's secrets.
var etcPaths = []string{
	"alternatives", "ca-certificates", "chromium", "chromium.d", "crypto-policies", "firefox", "firefox-esr", "fonts",
	"gai.conf", "group", "hosts", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "mime.types", "nsswitch.conf",
	"os-release", "passwd", "pki/ca-trust", "pki/tls/certs", "protocols", "resolv.conf", "services", "ssl/cert.pem",
	"ssl/certs", "ssl/openssl.cnf", "terminfo", "X11", "xdg",
}

const systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"

// SystemPaths are the host's folders that every sandbox sees, if the host has them.
func SystemPaths() []string { return slices.Clone(systemPaths) }

// Environment returns all the variables of a sandbox that is given these.
func Environment(env []string) []string {
	return append([]string{"HOME=" + Home, "PATH=" + systemPath, "LANG=C.UTF-8"}, env...)
}

// PathWith returns the variable PATH with some folders before the system's.
func PathWith(folders []string) string {
	return "PATH=" + strings.Join(append(slices.Clone(folders), systemPath), ":")
}

// LookPath finds a program as a sandbox would, in the system folders only.
func LookPath(name string) (string, bool) {
	for _, dir := range filepath.SplitList(systemPath) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, true
		}
	}
	return "", false
}

type mount struct{ flag, path, inside string }

// mounts are sorted, so that a path is mounted after any that holds it.
func (s Spec) mounts() ([]mount, error) {
	var all []mount
	for _, path := range s.Writable {
		all = append(all, mount{"--bind", path, filepath.Clean(path)})
	}
	for _, path := range s.ReadOnly {
		all = append(all, mount{"--ro-bind", path, filepath.Clean(path)})
	}
	for inside, path := range s.Renamed {
		all = append(all, mount{"--ro-bind", path, inside})
	}
	for _, m := range all {
		if !filepath.IsAbs(m.path) {
			return nil, fmt.Errorf("a sandbox's path must be absolute, and %q is not", m.path)
		}
		if _, err := os.Stat(m.path); err != nil {
			return nil, fmt.Errorf("a sandbox's path cannot be opened: %w", err)
		}
	}
	for i := range all {
		all[i].inside = followLinks(all[i].inside, all)
	}
	slices.SortStableFunc(all, func(a, b mount) int { return cmp.Compare(a.inside, b.inside) })
	return all, nil
}

// followLinks returns where to mount a path. Nothing can be mounted on a link that
// shows through its folder, such as ~/.local/bin/claude, so that goes where the link leads.
func followLinks(path string, all []mount) string {
	const mostLinks = 40
	for range mostLinks {
		holds := func(folder string) bool { return strings.HasPrefix(path, folder+"/") }
		target, err := os.Readlink(path)
		if err != nil || !slices.ContainsFunc(systemPaths, holds) && !slices.ContainsFunc(all, func(m mount) bool { return holds(m.path) }) {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = filepath.Clean(target)
	}
	return path
}

// options are bubblewrap's. source says where it finds each mount.
func (s Spec) options(mounts []mount, source func(int) string) ([]string, error) {
	args := []string{"--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"}
	for _, path := range systemPaths {
		if target, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", target, path)
		} else {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	for _, name := range etcPaths {
		args = append(args, "--ro-bind-try", "/etc/"+name, "/etc/"+name)
	}
	args = append(args, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", Home)
	for _, path := range s.Devices {
		args = append(args, "--dev-bind", path, path)
	}
	for i, m := range mounts {
		args = append(args, m.flag, source(i), m.inside)
	}
	for _, variable := range Environment(s.Env) {
		name, value, _ := strings.Cut(variable, "=")
		args = append(args, "--setenv", name, value)
	}
	args = append(args, "--chdir", cmp.Or(s.Dir, Home))
	// Options travel NUL-separated, so a NUL in one would smuggle in another.
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		return nil, errors.New("a sandbox's variable or folder holds a NUL character")
	}
	return args, nil
}

// Probe starts an empty sandbox. Its error says what is missing on this host.
func Probe(ctx context.Context) error {
	var stderr bytes.Buffer
	p, err := Start(ctx, Spec{Argv: []string{"true"}, Stderr: &stderr})
	if err != nil {
		return err
	}
	if err := p.Wait(); err != nil {
		return fmt.Errorf("bubblewrap cannot make a sandbox here (%s); the host must allow unprivileged user namespaces",
			cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return nil
}

// ErrNotInstalled is what Start and Probe say on a Linux without bubblewrap.
var ErrNotInstalled = errors.New("bwrap is missing; install the package bubblewrap")

func bubblewrap() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the sandbox needs Linux")
	}
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", ErrNotInstalled
	}
	return path, nil
}
