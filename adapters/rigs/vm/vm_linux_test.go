package vm

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
)

// The one boot of make test. make test-vm runs the rigs' own tests in machines.
func TestAMachineIsCappedCutOffAndReachedOverItsChannel(t *testing.T) {
	if !Supported {
		t.Skip("there are no virtual machines on this system")
	}
	require.NoError(t, Missing())
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	g, err := Machine{MemoryMB: 768, Processors: 1, Accelerated: Acceleration() == nil, Env: []string{"GIVEN=yes"}}.Start(ctx)
	require.NoError(t, err)
	defer g.Close()
	sh := func(script string) string {
		t.Helper()
		out, err := g.Run(ctx, "sh", "-c", script)
		require.NoError(t, err)
		return strings.Join(strings.Fields(string(out)), " ")
	}

	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	require.NoError(t, err)
	assert.NotEqual(t, strings.TrimSpace(string(boot)), sh(`cat /proc/sys/kernel/random/boot_id`), "it has a kernel of its own")
	assert.Equal(t, "65534 yes 1 lo sandbox", sh(`id -u; echo $GIVEN; nproc; ls /sys/class/net; ls /home; ls /etc/shadow /root `+t.TempDir()+`; true`))
	assert.Contains(t, sh(`touch /usr/file 2>&1; true`), "Read-only")
	assert.Contains(t, sh(`fallocate -l 300M /dev/shm/file 2>&1; true`), "No space left")
	assert.Equal(t, "137", sh(`tail /dev/zero; echo $?`), "only the program that took all memory ends")
	sh(`orphan=$(true & echo $!); while [ -e /proc/$orphan ]; do sleep 0.1; done`)
	_, err = g.Do(ctx, guest.Command{Argv: []string{"sh", "-c", "cat >&2; exit 3"}, Stdin: "the cause"})
	require.ErrorContains(t, err, "exit status 3: the cause")

	// A request goes in, and comes out again at the listener.
	listener, err := g.Listen(ctx, "127.0.0.1:3128")
	require.NoError(t, err)
	page := strings.Repeat("more than a stream's window ", 30_000)
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })) //nolint:errcheck // ends with the guest
	response, err := (&http.Client{Transport: &http.Transport{DialContext: g.Dial}}).Get("http://127.0.0.1:3128")
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.True(t, string(body) == page, "%d of %d bytes", len(body), len(page))
	onHost, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer onHost.Close()
	_, err = g.Dial(ctx, "tcp", onHost.Addr().String())
	require.ErrorContains(t, err, "refused")

	require.NoError(t, g.Pause(ctx, true))
	require.Eventually(t, func() bool { return qemuState("self") == "T" }, time.Minute, 10*time.Millisecond)
	brief, stop := context.WithTimeout(ctx, 10*time.Millisecond)
	defer stop()
	_, err = g.Run(brief, "true")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, g.Pause(ctx, false))
	assert.Equal(t, "awake", sh(`echo awake`))

	require.NoError(t, g.Pause(ctx, true))
	require.NoError(t, g.Close())
	assert.Empty(t, qemuState("self"))
}

// qemuState returns the state of the QEMU among a process's descendants, or "".
func qemuState(pid string) string {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	if fields := strings.Fields(string(stat)); len(fields) > 2 && strings.HasPrefix(fields[1], "(qemu") {
		return fields[2]
	}
	var state string
	for _, path := range glob("/proc/"+pid, "task/*/children") {
		children, _ := os.ReadFile(path)
		for child := range strings.FieldsSeq(string(children)) {
			state += qemuState(child)
		}
	}
	return state
}

func TestTheHostsKernelIsPreferredIfItHas9p(t *testing.T) {
	host, cache := t.TempDir(), t.TempDir()
	roots := []string{host, cache}
	put := func(root string, paths ...string) {
		for _, path := range paths {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(root, path), nil, 0o600))
		}
	}
	put(host, "boot/vmlinuz-cloud", "lib/modules/cloud/modules.builtin", "lib/modules/removed/kernel/net/9p/9pnet_virtio.ko")
	_, err := findKernel(roots)
	require.ErrorContains(t, err, "make needs-rigs")

	put(cache, "boot/vmlinuz-6", "lib/modules/6/kernel/net/9p/9pnet_virtio.ko")
	k, err := findKernel(roots)
	require.NoError(t, err)
	require.Equal(t, kernel{cache + "/boot/vmlinuz-6", cache + "/lib/modules/6"}, k)
	_, err = k.loadOrder(t.Context())
	require.ErrorContains(t, err, "lacks the module virtio_pci")

	put(host, "usr/lib/modules/7/vmlinuz", "usr/lib/modules/7/kernel/net/9p/9pnet_virtio.ko.xz")
	k, err = findKernel(roots)
	require.NoError(t, err)
	require.Equal(t, host+"/usr/lib/modules/7/vmlinuz", k.image)
}
