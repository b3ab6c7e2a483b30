package vm

import (
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// kernelRoots are the host's own kernels, and then the one that .ci/install unpacks.
var kernelRoots = []string{"/", "/var/cache/wardroom/kernel"}

// drivers are all that a guest needs: its port, and the host's system folders.
var drivers = []string{"virtio_pci", "virtio_console", "9pnet_virtio", "9p"}

// kernel is an image, and the folder of its modules.
type kernel struct{ image, modules string }

// findKernel returns the newest one that can be read and has 9p, which those for clouds often lack.
func findKernel(roots []string) (kernel, error) {
	for _, root := range roots {
		var found kernel
		var newest time.Time
		for _, modules := range slices.Concat(glob(root, "lib/modules/*"), glob(root, "usr/lib/modules/*")) {
			if glob(modules, "kernel/net/9p/9pnet_virtio.ko*") == nil && !builtIn(modules, "9pnet_virtio") {
				continue
			}
			for _, image := range []string{filepath.Join(root, "boot", "vmlinuz-"+filepath.Base(modules)), filepath.Join(modules, "vmlinuz")} {
				if changed, ok := readable(image); ok && changed.After(newest) {
					found, newest = kernel{image, modules}, changed
				}
			}
		}
		if found.image != "" {
			return found, nil
		}
	}
	return kernel{}, errors.New("there is no readable kernel with 9p; `make needs-rigs` unpacks one into " + roots[len(roots)-1])
}

func glob(folder, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(folder, pattern)) // the patterns are valid
	return paths
}

func readable(path string) (changed time.Time, ok bool) {
	file, err := os.Open(path)
	if err != nil {
		return changed, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return changed, false
	}
	return info.ModTime(), true
}

func builtIn(modules, name string) bool {
	list, _ := os.ReadFile(filepath.Join(modules, "modules.builtin")) // without it, nothing is
	return bytes.Contains(list, []byte("/"+name+".ko\n"))
}

// loadOrder returns the drivers' modules, each after those that it needs.
// It reads the modules themselves, since an unpacked kernel has no modules.dep.
func (k kernel) loadOrder(ctx context.Context) (order [][]byte, err error) {
	plain := strings.NewReplacer("-", "_")
	paths := map[string]string{}
	err = filepath.WalkDir(filepath.Join(k.modules, "kernel"), func(path string, _ fs.DirEntry, err error) error {
		if name, _, ok := strings.Cut(filepath.Base(path), ".ko"); ok {
			paths[plain.Replace(name)] = path
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	seen := map[string]bool{"": true}
	var add func(names []string) error
	add = func(names []string) error {
		for _, name := range names {
			if name = plain.Replace(name); seen[name] || builtIn(k.modules, name) {
				continue
			}
			if seen[name] = true; paths[name] == "" {
				return fmt.Errorf("%s lacks the module %s", k.modules, name)
			}
			module, needs, err := readModule(ctx, paths[name])
			if err != nil {
				return fmt.Errorf("read %s: %w", paths[name], err)
			}
			if err := add(needs); err != nil {
				return err
			}
			order = append(order, module)
		}
		return nil
	}
	err = add(drivers)
	return order, err
}

var decompressors = map[string]string{".xz": "xz", ".zst": "zstd", ".gz": "gzip"}

func readModule(ctx context.Context, path string) (module []byte, needs []string, err error) {
	if program, compressed := decompressors[filepath.Ext(path)]; compressed {
		module, err = exec.CommandContext(ctx, program, "-dc", path).Output()
	} else {
		module, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(module))
	if err != nil {
		return nil, nil, err
	}
	section := file.Section(".modinfo")
	if section == nil {
		return nil, nil, errors.New("it is no kernel module")
	}
	info, err := section.Data()
	for field := range strings.SplitSeq(string(info), "\x00") {
		if list, ok := strings.CutPrefix(field, "depends="); ok {
			needs = strings.Split(list, ",")
		}
	}
	return module, needs, err
}
