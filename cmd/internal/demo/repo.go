package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// commits are the sample repo's history: each is a message and the files that it writes.
var commits = []struct {
	message string
	files   map[string]string
}{
	{"Add checkout", map[string]string{
		"go.mod":               "module shop\n",
		"pay/pay.go":           "package pay\n\nfunc Charge(cents int) error {\n\treturn send(cents)\n}\n\nfunc send(int) error { return nil }\n",
		"checkout/checkout.go": "package checkout\n\nimport \"shop/pay\"\n\nfunc Submit(total int) error { return pay.Charge(total) }\n",
	}},
	{"Retry failed charges", map[string]string{
		"pay/pay.go": "package pay\n\nfunc Charge(cents int) (err error) {\n\tfor range 3 {\n\t\tif err = send(cents); err == nil {\n\t\t\tbreak\n\t\t}\n\t}\n\treturn err\n}\n\n" +
			"func send(int) error { return nil }\n",
		"checkout/checkout.go": "package checkout\n\nimport \"shop/pay\"\n\n// Submit may take a while.\nfunc Submit(total int) error { return pay.Charge(total) }\n",
	}},
}

// Repo makes the sample's git repository inside a folder, and returns its path.
func Repo(ctx context.Context, folder string) (string, error) {
	root := filepath.Join(folder, "shop")
	for _, commit := range commits {
		for name, content := range commit.files {
			path := filepath.Join(root, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return "", err
			}
			if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
				return "", err
			}
		}
		for _, words := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-m", commit.message}} {
			git := exec.CommandContext(ctx, "git", words...)
			// The user's own settings could sign, or run hooks.
			git.Dir, git.Env = root, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
			if said, err := git.CombinedOutput(); err != nil {
				return "", fmt.Errorf("git: %w %s", err, said)
			}
		}
	}
	return root, nil
}
