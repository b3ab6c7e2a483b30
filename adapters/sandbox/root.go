package sandbox

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// nobody is the user and group of every sandbox of a server that is root.
const nobody = 65534

// nobody cannot walk through a 0700 folder such as root's home, and bubblewrap
// resolves even a descriptor by name. So root first mounts each path on a stage,
// in a mount namespace of its own. /sys is a folder that no caller's path is in.
const (
	stage       = "/sys/"
	stageScript = `set -e
mount -n -t tmpfs -o mode=755 stage /sys
i=0
while [ "$1" != -- ]; do
	if [ -d "$1" ]; then mkdir /sys/$i; else : >/sys/$i; fi
	mount -n --rbind "$1" /sys/$i
	i=$((i + 1))
	shift
done
shift
exec "$@"`
)

// asNobody returns the command that stages the mounts, gives up root, and runs argv.
func asNobody(mounts []mount, devices, argv []string) []string {
	command := []string{"/bin/sh", "-c", stageScript, "sandbox"}
	for _, m := range mounts {
		command = append(command, m.path)
	}
	user := strconv.Itoa(nobody)
	command = append(command, "--", "setpriv", "--reuid", user, "--regid", user, groupsOf(devices), "--pdeathsig", "keep")
	return append(command, argv...)
}

// groupsOf keeps only the groups that own the devices, and never root's.
func groupsOf(devices []string) string {
	var groups []string
	for _, path := range devices {
		var device syscall.Stat_t
		if syscall.Stat(path, &device) == nil && device.Gid != 0 {
			groups = append(groups, strconv.Itoa(int(device.Gid)))
		}
	}
	if groups == nil {
		return "--clear-groups"
	}
	return "--groups=" + strings.Join(groups, ",")
}

// Give hands a folder that the server made, and all in it, to the sandbox's
// user. It does nothing unless the server is root, when that user is nobody and
// could not otherwise write there.
func Give(folder string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	// A running sandbox may swap a folder for a link; a Root never follows one out.
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return root.Lchown(path, nobody, nobody)
	})
}

// GiveOnly is Give for the folder itself, without what is in it.
func GiveOnly(folder string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Lchown(folder, nobody, nobody)
}
