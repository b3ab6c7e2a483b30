package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const vacancyTimeout = 2 * time.Minute

// awaitVacancy waits until no process of an earlier Postgres is left, and
// returns a locked file for the next one to inherit. Every process that
// Postgres forks shares that lock, so, unlike a process id, it is exact. The
// file must be closed, never unlocked, which is why this is not a flock.Flock.
func (c *cluster) awaitVacancy(ctx context.Context) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, vacancyTimeout)
	defer cancel()
	lock, err := os.OpenFile(c.path("running.lock"), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			c.stopOrphan()
			select {
			case <-time.After(pollInterval):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		lock.Close()
		return nil, fmt.Errorf("wait for the earlier Postgres processes that hold %s: %w", lock.Name(), err)
	}
}

// stopOrphan asks a Postgres that outlived even its watchdog to shut down.
func (c *cluster) stopOrphan() {
	pid, socketDir := c.readPIDFile()
	if pid <= 0 || socketDir != c.socketDir() {
		return
	}
	// Only the postmaster listens: an answer shows that the id is still its own.
	conn, err := net.DialTimeout("unix", c.socket(), time.Second)
	if err != nil {
		return
	}
	conn.Close()
	_ = syscall.Kill(pid, syscall.SIGINT) // it may have just exited
}

// removeStaleLocks must follow awaitVacancy. Postgres would trust these files
// if their process id were a zombie's, or had been reused after a reboot. The
// file of a Postgres that someone started by hand is left for Postgres to judge.
func (c *cluster) removeStaleLocks() error {
	stale := []string{c.socket() + ".lock"}
	if pid, socketDir := c.readPIDFile(); pid == 0 || socketDir == c.socketDir() {
		stale = append(stale, c.path(dataName, "postmaster.pid"))
	}
	for _, path := range stale {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// readPIDFile gives zero values for whatever postmaster.pid does not say.
func (c *cluster) readPIDFile() (pid int, socketDir string) {
	content, _ := os.ReadFile(c.path(dataName, "postmaster.pid"))
	lines := strings.Split(string(content), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) > 4 {
		socketDir = lines[4]
	}
	return pid, socketDir
}
