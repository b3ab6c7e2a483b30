package vm

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
)

// nobody runs everything in a guest, once it is set up.
const nobody = 65534

// This is in init so that any program that can boot a guest can also be its first process.
// When that ends, the guest's kernel panics and QEMU exits.
func init() {
	if os.Getpid() != 1 || os.Args[0] != initPath {
		return
	}
	exit := func(err error) {
		fmt.Fprintln(os.Stderr, "the guest's agent:", err)
		syscall.Exit(1)
	}
	port, err := setUp()
	if err != nil {
		exit(err)
	}
	go func() { exit(guest.ServeChannel(port)) }()
	reapOrphans()
}

// reapOrphans must keep the main thread, as it does during init. That thread inherits the
// orphans, while the agent's own children belong to the other threads.
func reapOrphans() {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	for range ended {
		for pid := 1; pid > 0; {
			pid, _ = unix.Wait4(-1, nil, unix.WNOHANG|unix.WNOTHREAD, nil) // fails when there is none
		}
	}
}

func setUp() (*os.File, error) {
	var p plan
	encoded, err := os.ReadFile(planPath)
	if err == nil {
		err = json.Unmarshal(encoded, &p)
	}
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{loadModules, p.mountAll, enterRoot, raiseLoopback} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	port, err := openPort()
	if err != nil {
		return nil, err
	}
	os.Clearenv()
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	// The kernel's default is too few for a browser.
	files := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 16384, Max: 16384})
	return port, errors.Join(err, files, unix.Sethostname([]byte("localhost")), os.Chown(sandbox.Home, nobody, nobody), os.Chdir(sandbox.Home),
		syscall.Setgroups(nil), syscall.Setgid(nobody), syscall.Setuid(nobody))
}

func loadModules() error {
	for _, path := range glob(modulesPath, "*") {
		module, err := os.ReadFile(path)
		if err == nil {
			err = unix.InitModule(module, "")
		}
		if err != nil {
			return fmt.Errorf("load %s: %w", path, err)
		}
	}
	return nil
}

const newRoot = "/new"

// mountAll lays out what a namespace sandbox has. All that can be written is one file system in memory.
func (p plan) mountAll() (err error) {
	mount := func(source, path, kind string, flags uintptr, options string) {
		if err != nil {
			return
		}
		if flags&unix.MS_BIND == 0 {
			err = os.MkdirAll(newRoot+path, 0o755)
		}
		if err = errors.Join(err, unix.Mount(source, newRoot+path, kind, flags|unix.MS_NOSUID, options)); err != nil {
			err = fmt.Errorf("mount %s: %w", path, err)
		}
	}
	mount("scratch", "/", "tmpfs", unix.MS_NODEV, fmt.Sprintf("mode=755,size=%dm", p.ScratchMB))
	mount("proc", "/proc", "proc", 0, "")
	mount("sys", "/sys", "sysfs", 0, "")
	mount("dev", "/dev", "devtmpfs", 0, "")
	mount("pts", "/dev/pts", "devpts", 0, "mode=620")
	for i, path := range p.Shares {
		mount(strconv.Itoa(i), path, "9p", unix.MS_RDONLY|unix.MS_NODEV, "trans=virtio,version=9p2000.L,cache=loose,msize=512000")
	}
	for _, path := range []string{sandbox.Home, "/tmp/.X11-unix", "/run/shm", "/dev/shm"} {
		err = errors.Join(err, os.MkdirAll(newRoot+path, 0o755))
	}
	for _, path := range []string{"/tmp", "/tmp/.X11-unix", "/run/shm"} {
		err = errors.Join(err, unix.Chmod(newRoot+path, 0o1777))
	}
	for path, target := range p.Links {
		err = errors.Join(err, os.Symlink(target, newRoot+path))
	}
	err = errors.Join(err, os.WriteFile(newRoot+guest.Self, nil, 0o755))
	mount(newRoot+"/run/shm", "/dev/shm", "", unix.MS_BIND, "")
	mount(initPath, guest.Self, "", unix.MS_BIND, "")
	return err
}

// enterRoot moves the mount too, since a browser cannot make its own sandbox in a plain chroot.
func enterRoot() error {
	return errors.Join(os.Chdir(newRoot), unix.Mount(".", "/", "", unix.MS_MOVE, ""), unix.Chroot("."), os.Chdir("/"))
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// openPort waits for the device, which appears some time after its driver. The server bounds the wait.
func openPort() (*os.File, error) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		for _, path := range glob("/dev", "vport*") {
			// Not os.Open, which would make it non-blocking.
			switch fd, err := unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0); {
			case err == nil:
				return os.NewFile(uintptr(fd), filepath.Base(path)), nil
			case !errors.Is(err, unix.ENXIO):
				return nil, fmt.Errorf("open %s: %w", path, err)
			}
		}
	}
}
