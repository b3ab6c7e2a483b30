package workspaceview

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

var headRef = regexp.MustCompile(`^ref: refs/heads/(\S+)\n`)

// branchOf returns the branch that a working copy is on, or "" if it is on none.
// Runs write there, so it runs no git, follows no link out of the space's copies and waits on no pipe.
func branchOf(path string) string {
	copies, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return ""
	}
	defer copies.Close()
	head, err := copies.OpenFile(filepath.Join(filepath.Base(path), ".git", "HEAD"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer head.Close()
	if info, err := head.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(head, 1<<10)) // a line that is cut does not match
	if found := headRef.FindSubmatch(text); found != nil {
		return string(found[1])
	}
	return ""
}
