package vm

import (
	"bufio"
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// Paths in the initramfs.
const (
	initPath      = "/wardroom-init"
	planPath      = "/plan.json"
	librariesPath = "/libraries"
	modulesPath   = "/modules"
)

// plan tells a guest's first process what to set up.
type plan struct {
	// Shares are the host's folders. Each has its index as its 9p tag.
	Shares []string
	// Links maps a path to its target.
	Links     map[string]string
	Env       []string
	ScratchMB int
}

// writeInitramfs packs this very program as the guest's first process, so there is no image to keep up to date.
func writeInitramfs(ctx context.Context, to io.Writer, k kernel, p plan) error {
	modules, err := k.loadOrder(ctx)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(p)
	if err != nil {
		return err
	}
	a := &archive{out: bufio.NewWriterSize(to, 1<<20), has: map[string]bool{"/": true}}
	a.addBytes(planPath, encoded)
	for i, module := range modules {
		a.addBytes(fmt.Sprintf("%s/%02d.ko", modulesPath, i), module)
	}
	if err := a.addProgram(initPath, "/proc/self/exe", libraryFolders()); err != nil {
		return err
	}
	a.entry("TRAILER!!!", 0, 0, strings.NewReader(""))
	return errors.Join(a.err, a.out.Flush())
}

// libraryFolders are those from which this process has loaded a library.
func libraryFolders() (folders []string) {
	mapped, _ := os.ReadFile("/proc/self/maps") // without it, the first library is reported missing
	for _, found := range regexp.MustCompile(`(?m) (/.*)/[^/\n]*\.so`).FindAllSubmatch(mapped, -1) {
		folders = append(folders, string(found[1]))
	}
	return slices.Compact(folders)
}

// archive writes the cpio format "newc", and keeps the first error.
type archive struct {
	out     *bufio.Writer
	has     map[string]bool
	written int64
	err     error
}

// addProgram adds what is loaded of a program, which leaves out its debugging data, and then its libraries.
func (a *archive) addProgram(name, path string, folders []string) error {
	if a.has[name] {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	program, err := elf.NewFile(file)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var size uint64
	var loader string
	for _, segment := range program.Progs {
		if size = max(size, segment.Off+segment.Filesz); segment.Type == elf.PT_INTERP {
			text, _ := io.ReadAll(segment.Open()) // add reports a file that cannot be read
			loader = string(bytes.TrimRight(text, "\x00"))
		}
	}
	a.add(name, syscall.S_IFREG, int64(size), file)
	if loader != "" {
		if err := a.addProgram(loader, loader, folders); err != nil {
			return err
		}
	}
	libraries, err := program.ImportedLibraries()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, library := range libraries {
		i := slices.IndexFunc(folders, func(folder string) bool { _, ok := readable(filepath.Join(folder, library)); return ok })
		if i < 0 {
			return fmt.Errorf("the library %s was not found", library)
		}
		if err := a.addProgram(filepath.Join(librariesPath, library), filepath.Join(folders[i], library), folders); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) addBytes(name string, content []byte) {
	a.add(name, syscall.S_IFREG, int64(len(content)), bytes.NewReader(content))
}

func (a *archive) add(name string, kind int, size int64, content io.Reader) {
	if folder := filepath.Dir(name); !a.has[folder] {
		a.add(folder, syscall.S_IFDIR, 0, strings.NewReader(""))
	}
	a.has[name] = true
	a.entry(name[1:], kind|0o755, size, content)
}

func (a *archive) entry(name string, mode int, size int64, content io.Reader) {
	// The fields are inode, mode, user, group, links, time, size, four of devices, the name's length and a checksum.
	header := fmt.Sprintf("070701%08x%08x%016x%08x%08x%08x%032x%08x%08x%s\x00", len(a.has), mode, 0, 1, 0, size, 0, len(name)+1, 0, name)
	a.padded(strings.NewReader(header), int64(len(header)))
	a.padded(content, size)
}

func (a *archive) padded(content io.Reader, size int64) {
	if a.err == nil {
		_, a.err = io.CopyN(a.out, content, size)
	}
	for a.written += size; a.written%4 != 0; a.written++ {
		_ = a.out.WriteByte(0) // Flush reports it
	}
}
