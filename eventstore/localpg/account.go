package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// accountFor picks who runs Postgres, which refuses to run as root. Nil means
// the current user.
func accountFor(data string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	info, statErr := os.Stat(data)
	if statErr == nil && ownerOf(info).Uid != 0 {
		return ownerOf(info), nil
	}
	account, err := unprivilegedAccount()
	if err != nil || statErr != nil {
		return account, err
	}
	// The data is root's, as after a plain cp -r.
	return account, giveTo(account, data)
}

func unprivilegedAccount() (*syscall.Credential, error) {
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		// Signed, because nobody is -2 on macOS.
		uid, uidErr := strconv.ParseInt(u.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return nil, fmt.Errorf("user %s: %w", name, err)
		}
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
	}
	return nil, errors.New(`root cannot run Postgres, and there is no user "postgres" or "nobody": run as an ordinary user`)
}

func ownerOf(info fs.FileInfo) *syscall.Credential {
	stat := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}
}

// giveTo hands a tree to account, if there is one. The top goes last, so that
// its owner tells whether the work was finished.
func giveTo(account *syscall.Credential, tree string) error {
	if account == nil {
		return nil
	}
	uid, gid := int(account.Uid), int(account.Gid)
	err := filepath.WalkDir(tree, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == tree {
			return err
		}
		return os.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(tree, uid, gid)
}

// reachable names the folder data for a child that inherits it as descriptor 3.
// Another account cannot walk down through a 0700 parent such as root's home.
// On Linux the descriptor takes it straight there, with no capability that
// would open the rest of the host too.
func reachable(account *syscall.Credential, data *os.File) string {
	if account != nil && runtime.GOOS == "linux" {
		return "/proc/self/fd/3"
	}
	return data.Name()
}

// folderMode lets the other account through where reachable has no short cut.
func folderMode() fs.FileMode {
	if os.Geteuid() == 0 && runtime.GOOS != "linux" {
		return 0o711
	}
	return 0o700
}
