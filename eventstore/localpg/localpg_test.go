package localpg

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func TestAFreshServer(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := start(t, dir, Options{Logger: fast.Logger, Settings: map[string]string{"work_mem": "7MB", "listen_addresses": "localhost"}})

	t.Run("settings", func(t *testing.T) {
		for name, want := range map[string]string{
			"fsync": "on", "server_encoding": "UTF8", "timezone": "UTC", "listen_addresses": "", "work_mem": "7MB",
		} {
			require.Equal(t, want, query(t, s.URL(), "SHOW "+name), name)
		}
		require.Equal(t, "wardroom C", query(t, s.URL(),
			"SELECT datname || ' ' || datcollate FROM pg_database WHERE datname = current_database()"))
	})

	t.Run("private files", func(t *testing.T) {
		for path, want := range map[string]os.FileMode{s.cluster.socketDir(): 0o700, filepath.Join(dir, passwordName): 0o600} {
			info, err := os.Stat(path)
			require.NoError(t, err)
			require.Equal(t, want, info.Mode().Perm(), path)
		}
	})

	t.Run("a lesser login is not the superuser's", func(t *testing.T) {
		execute(t, s.URL(), "CREATE ROLE analyst LOGIN PASSWORD 'theirs'")
		login := func(user, password string) error {
			config, err := pgx.ParseConfig(s.URL())
			require.NoError(t, err)
			config.User, config.Password = user, password
			conn, err := pgx.ConnectConfig(t.Context(), config)
			if err != nil {
				return err
			}
			return conn.Close(t.Context())
		}
		require.NoError(t, login("analyst", "theirs"))
		require.ErrorContains(t, login(superuser, "theirs"), "password authentication failed")
		require.Error(t, login(superuser, ""))
	})

	t.Run("libpq takes the URL", func(t *testing.T) {
		dump, err := s.Program("pg_dump")
		require.NoError(t, err)
		output, err := exec.Command(dump, s.URL()).CombinedOutput()
		require.NoError(t, err, "%s", output)
	})

	t.Run("a second server is refused", func(t *testing.T) {
		_, err := Start(t.Context(), dir, fast)
		require.ErrorIs(t, err, ErrInUse)
		connect(t, s.URL())
	})
}

func TestARestartKeepsTheDataAndTheURL(t *testing.T) {
	t.Parallel()
	short, err := os.MkdirTemp("/tmp", "localpg-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(short)) })
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(short, link))

	first := start(t, short, fast)
	writeRow(t, first.URL())
	require.NoError(t, first.Stop())
	require.NoFileExists(t, first.cluster.socket())

	require.Equal(t, first.URL(), start(t, link, fast).URL())
	requireRow(t, first.URL())
}

func TestACopyOfTheFolderRunsBesideIt(t *testing.T) {
	t.Parallel()
	dir, copied := awkwardDir(t), filepath.Join(t.TempDir(), "copy")
	s := start(t, dir, fast)
	writeRow(t, s.URL())
	require.NoError(t, s.Stop())
	require.NoError(t, exec.Command("cp", "-R", dir, copied).Run())

	start(t, dir, fast)
	requireRow(t, start(t, copied, fast).URL())
}

func TestAFailedStartNamesTheCauseAndKeepsTheData(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := start(t, dir, fast)
	writeRow(t, s.URL())
	require.NoError(t, s.Stop())

	_, err := Start(t.Context(), dir, Options{Settings: map[string]string{"no_such_setting": "1"}})
	require.ErrorContains(t, err, `unrecognized configuration parameter "no_such_setting"`)

	for _, c := range []struct{ file, content, want string }{
		{"data/PG_VERSION", "9.6\n", "written by Postgres 9.6, which is not installed"},
		{"data/PG_VERSION", "", "not a usable Postgres cluster"},
		{passwordName, "wrong\n", "password authentication failed"},
	} {
		path := filepath.Join(dir, c.file)
		original, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte(c.content), 0o600))
		_, err = Start(t.Context(), dir, fast)
		require.ErrorContains(t, err, c.want)
		require.NoError(t, os.WriteFile(path, original, 0o600))
	}

	require.NoError(t, os.Mkdir(s.cluster.socketDir(), 0o700))
	require.NoError(t, os.Chmod(s.cluster.socketDir(), 0o755))
	_, err = Start(t.Context(), dir, fast)
	require.ErrorContains(t, err, "not a private folder")

	requireRow(t, start(t, dir, fast).URL())
}

// Root takes other paths through the code, so it repeats the suite as a user.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	t.Parallel()
	account, err := unprivilegedAccount()
	require.NoError(t, err)

	// The user cannot reach the go command's build folder.
	self, err := os.Executable()
	require.NoError(t, err)
	home, err := os.MkdirTemp("/tmp", "localpg-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(home)) })
	copied := filepath.Join(home, "test")
	require.NoError(t, exec.Command("cp", self, copied).Run())
	require.NoError(t, giveTo(account, home))

	cmd := exec.Command(copied, "-test.v", "-test.timeout=10m")
	cmd.Dir = home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "GOCOVERDIR=" + home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: account}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: TestAFreshServer")
}
