package localpg

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
)

const (
	port       = "5432" // only names the socket
	socketName = ".s.PGSQL." + port
)

// fitsSocket matches folders that need no quoting in a URL or a setting, and
// leave room for socketName within macOS's limit of 103 bytes.
var fitsSocket = regexp.MustCompile(`^[\w./-]{1,88}$`)

// socketDir is the cluster's own folder if that will do, and otherwise a short
// one. It ignores TMPDIR, which may be long and differs between shells. The
// password in the hash keeps other users from taking the name in advance.
func (c *cluster) socketDir() string {
	if c.account == nil && fitsSocket.MatchString(c.dir) {
		return c.dir
	}
	sum := sha256.Sum256([]byte(c.password + c.dir))
	return fmt.Sprintf("/tmp/wardroom-%x", sum[:10])
}

func (c *cluster) socket() string { return filepath.Join(c.socketDir(), socketName) }

func (c *cluster) url() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, c.password),
		Path:     "/" + database,
		RawQuery: "host=" + c.socketDir() + "&port=" + port + "&sslmode=disable",
	}
	return u.String()
}

func (c *cluster) makeSocketDir() error {
	dir := c.socketDir()
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	owner := ownerOf(info).Uid
	ours := int(owner) == os.Geteuid() || c.account != nil && owner == c.account.Uid
	if !ours || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%s is not a private folder of this user: remove it", dir)
	}
	if c.account == nil {
		return nil
	}
	return os.Lchown(dir, int(c.account.Uid), int(c.account.Gid))
}

func (c *cluster) removeSocketDir() {
	if dir := c.socketDir(); dir != c.dir {
		_ = os.Remove(dir) // one that is left is reused by the next start
	}
}
