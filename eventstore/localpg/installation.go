package localpg

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const anyVersion = ""

// installFolders are where packages put a Postgres that is not on PATH.
// .ci/install looks in the same places.
var installFolders = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // Fedora, RHEL
	"/usr/lib/postgresql[0-9]*/bin",                      // openSUSE
	"/usr/libexec/postgresql[0-9]*",                      // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
	"/usr/local/pgsql/bin",                               // built from source
}

var installCommands = []struct{ manager, command string }{
	{"apt-get", "sudo apt-get install postgresql"},
	{"dnf", "sudo dnf install postgresql-server postgresql-contrib"},
	{"pacman", "sudo pacman -S postgresql"},
	{"apk", "sudo apk add postgresql postgresql-contrib"},
	{"zypper", "sudo zypper install postgresql-server postgresql-contrib"},
	{"brew", "brew install postgresql@17"},
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder of Postgres programs of one major version.
type installation struct {
	dir     string
	version int
}

// Program finds a Postgres program, such as pgbench or pg_dump, in the
// installation that a new cluster would use: the newest on the host.
func Program(name string) (string, error) {
	install, err := findInstallation(searchPath(), anyVersion)
	if err != nil {
		return "", err
	}
	return install.program(name)
}

func (i installation) program(name string) (string, error) {
	path, err := exec.LookPath(filepath.Join(i.dir, name))
	if err != nil {
		return "", fmt.Errorf("the installation of Postgres %d has no %s (%s): %w", i.version, name, installAdvice(), err)
	}
	return path, nil
}

func searchPath() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installFolders {
		matches, _ := filepath.Glob(pattern) // the patterns are valid
		dirs = append(dirs, matches...)
	}
	return dirs
}

// findInstallation picks the given major version from dirs, or else the newest.
func findInstallation(dirs []string, version string) (installation, error) {
	var found []installation
	var names []string
	for _, dir := range dirs {
		install, ok := inspect(dir)
		if !ok || slices.Contains(found, install) {
			continue
		}
		if strconv.Itoa(install.version) == version {
			return install, nil
		}
		found = append(found, install)
		names = append(names, fmt.Sprintf("%d in %s", install.version, install.dir))
	}
	switch {
	case version != anyVersion:
		return installation{}, fmt.Errorf(
			"the data was written by Postgres %s, which is not installed (found: %s): install that version, and then to leave it make a backup and restore that into a new folder; nothing was changed",
			version, cmp.Or(strings.Join(names, ", "), "none"))
	case len(found) == 0:
		return installation{}, fmt.Errorf("no Postgres server is installed: %s", installAdvice())
	}
	return slices.MaxFunc(found, func(a, b installation) int { return a.version - b.version }), nil
}

func inspect(dir string) (installation, bool) {
	if !filepath.IsAbs(dir) {
		return installation{}, false
	}
	// A link on PATH leads to the folder that holds the other programs.
	postgres, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if err != nil {
		return installation{}, false
	}
	output, err := exec.Command(postgres, "--version").Output()
	match := versionPattern.FindSubmatch(output)
	if err != nil || match == nil {
		return installation{}, false
	}
	version, err := strconv.Atoi(string(match[1]))
	return installation{dir: filepath.Dir(postgres), version: version}, err == nil
}

func installAdvice() string {
	for _, c := range installCommands {
		if _, err := exec.LookPath(c.manager); err == nil {
			return "run `" + c.command + "`"
		}
	}
	return "install it from https://www.postgresql.org/download/ and put its programs on PATH"
}
