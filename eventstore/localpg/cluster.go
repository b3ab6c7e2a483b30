package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	superuser = "wardroom"
	database  = "wardroom"

	dataName     = "data"
	stagingName  = "initdb.tmp"
	passwordName = "password"

	// Passwords, not peer or trust: someone given a lesser login on this
	// socket must not be able to name the superuser instead.
	hostBasedAuth = "local all all scram-sha-256\n"
)

// cluster is a Postgres folder and all that is needed to run it.
type cluster struct {
	Options
	dir      string
	install  installation
	account  *syscall.Credential // nil: Postgres runs as this process's user
	password string
}

func (c *cluster) path(elem ...string) string {
	return filepath.Join(c.dir, filepath.Join(elem...))
}

// openCluster opens the cluster in dir, creating it if there is none.
func openCluster(ctx context.Context, dir string, opts Options) (*cluster, error) {
	c := &cluster{Options: opts, dir: dir}
	version, err := c.version()
	if err != nil {
		return nil, err
	}
	if c.install, err = findInstallation(searchPath(), version); err != nil {
		return nil, err
	}
	if c.account, err = accountFor(c.path(dataName)); err != nil {
		return nil, err
	}
	if version == anyVersion {
		if err := c.create(ctx); err != nil {
			return nil, fmt.Errorf("create the database in %s: %w", dir, err)
		}
	}
	password, err := os.ReadFile(c.path(passwordName))
	if err != nil {
		return nil, fmt.Errorf("read the database's password (restore it from a copy of the folder): %w", err)
	}
	c.password = strings.TrimSpace(string(password))
	return c, nil
}

// version is the major version that wrote the data, or anyVersion with no data.
func (c *cluster) version() (string, error) {
	if _, err := os.Lstat(c.path(dataName)); errors.Is(err, fs.ErrNotExist) {
		return anyVersion, nil
	}
	content, err := os.ReadFile(c.path(dataName, "PG_VERSION"))
	version := strings.TrimSpace(string(content))
	if err == nil && version == "" {
		err = errors.New("PG_VERSION is empty")
	}
	if err != nil {
		return "", fmt.Errorf("%s is not a usable Postgres cluster, and was left as it is: %w", c.path(dataName), err)
	}
	return version, nil
}

// create builds the cluster under another name and renames it when complete,
// so that what an interruption leaves can never be mistaken for data.
func (c *cluster) create(ctx context.Context) error {
	c.Logger.Info("creating the database", "dir", c.dir, "postgres", c.install.version)
	running, err := c.awaitVacancy(ctx)
	if err != nil {
		return err
	}
	defer running.Close()

	staging := c.path(stagingName)
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.Mkdir(staging, 0o700); err != nil {
		return err
	}
	if err := giveTo(c.account, staging); err != nil {
		return err
	}
	data, err := os.Open(staging)
	if err != nil {
		return err
	}
	defer data.Close()

	run := func(input, program string, args ...string) error {
		cmd := c.command(ctx, data, running, program, args...)
		cmd.Stdin = strings.NewReader(input)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", program, errors.Join(ctx.Err(), err), output)
		}
		return nil
	}
	initdb := []string{"--username", superuser, "--auth=reject", "--encoding=UTF8", "--locale=C"}
	if c.Settings["fsync"] == "off" {
		initdb = append(initdb, "--no-sync")
	}
	if err := run("", "initdb", initdb...); err != nil {
		return err
	}
	password := rand.Text()
	setUp := fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'\nCREATE DATABASE %s\n", superuser, password, database)
	single := append([]string{"--single"}, c.settingFlags(map[string]string{
		"exit_on_error":           "on",
		"log_min_error_statement": "panic", // the statement holds the password
	})...)
	if err := run(setUp, "postgres", append(single, "postgres")...); err != nil {
		return err
	}

	if err := writeDurably(c.path(stagingName, "pg_hba.conf"), hostBasedAuth); err != nil {
		return err
	}
	if err := writeDurably(c.path(passwordName), password+"\n"); err != nil {
		return err
	}
	if err := os.Rename(staging, c.path(dataName)); err != nil {
		return err
	}
	return syncPath(c.dir)
}

func writeDurably(path, content string) error {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return err
	}
	return syncPath(path)
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
