package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

var errFailed = es.Refusal("backup_failed", "")

// run runs the newest on the host of one of Postgres's programs, on a database if there is a URL.
func run(ctx context.Context, name, databaseURL string, in io.Reader, out io.Writer, flags ...string) error {
	program, err := localpg.Program(name)
	if err != nil {
		return errFailed.Withf("%v", err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, flags...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PGCLIENTENCODING=UTF8"), in, out, &stderr
	if databaseURL != "" {
		u, err := url.Parse(databaseURL)
		if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
			return errFailed.Withf("%s needs --database-url in the form postgres://user:password@host/database", name)
		}
		// Anyone can read a command line, and libpq refuses the pool's settings.
		query := u.Query()
		password, _ := u.User.Password()
		password = cmp.Or(query.Get("password"), password, os.Getenv("PGPASSWORD"))
		maps.DeleteFunc(query, func(key string, _ []string) bool { return key == "password" || strings.HasPrefix(key, "pool_") })
		u.User, u.RawQuery = url.User(u.User.Username()), strings.ReplaceAll(query.Encode(), "+", "%20")
		cmd.Args, cmd.Env = append(cmd.Args, "--no-password", "--dbname="+u.String()), append(cmd.Env, "PGPASSWORD="+password)
	}
	if err := cmd.Run(); err != nil {
		return errFailed.Withf("%s: %v: %.1000s", name, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// tooNew matches the lines of a newer pg_dump that an older server or psql refuses. No row of data looks so.
var tooNew = regexp.MustCompile(`^(SET transaction_timeout = 0;|\\(un)?restrict \w+)\n$`)

// runScript runs what write gives it, all or nothing.
func runScript(ctx context.Context, databaseURL string, write func(io.Writer) error) error {
	written, raw := io.Pipe()
	defer written.Close()
	go func() { raw.CloseWithError(write(raw)) }()
	// A script that is cut short fails before the COMMIT is read.
	script := io.MultiReader(strings.NewReader("BEGIN;\n"), &portable{lines: bufio.NewReaderSize(written, 64<<10)}, strings.NewReader("\nCOMMIT;\n"))
	return run(ctx, "psql", databaseURL, script, nil, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1")
}

// portable reads a script without the lines that are too new.
type portable struct {
	lines   *bufio.Reader
	pending []byte
	midLine bool
	err     error
}

func (p *portable) Read(into []byte) (int, error) {
	for len(p.pending) == 0 && p.err == nil {
		if p.pending, p.err = p.lines.ReadSlice('\n'); !p.midLine && tooNew.Match(p.pending) {
			p.pending = nil
		}
		if p.midLine = errors.Is(p.err, bufio.ErrBufferFull); p.midLine {
			p.err = nil
		}
	}
	if len(p.pending) == 0 {
		return 0, p.err
	}
	n := copy(into, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}
