package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cohorts times review.open on a change of 300 and of 3,000 files: the working
// copy, its index and the cohorts. Each round gets repos that the server has not seen.
func cohorts(ctx context.Context, r *rig) ([]comparison, error) {
	sizes, took := []int{300, 3000}, make([][]float64, 2)
	for round := range r.options.rounds {
		for i, files := range sizes {
			seconds, err := openReview(ctx, r, fmt.Sprint("repo-", round, "-", files), files)
			if err != nil {
				return nil, err
			}
			took[i] = append(took[i], seconds)
		}
	}
	middle := func(i int) float64 { return slices.Sorted(slices.Values(took[i]))[len(took[i])/2] }
	table := [][]string{{"CHANGED FILES", "SECONDS TO COHORTS", "RATIO"}}
	for i, files := range sizes {
		table = append(table, []string{fmt.Sprint(files), fmt.Sprintf("%.2f", middle(i)), fmt.Sprintf("%.1f", middle(i)/middle(0))})
	}
	r.tables = append(r.tables, table)
	return nil, nil
}

func openReview(ctx context.Context, r *rig, name string, files int) (seconds float64, err error) {
	dir := filepath.Join(r.data, "bench", name)
	if err := importChange(ctx, dir, files); err != nil {
		return 0, err
	}
	if err := r.server.Call(ctx, "repo.add", map[string]string{"path": dir}, nil); err != nil {
		return 0, err
	}
	var opened struct {
		Space string `json:"space_id"`
	}
	start := time.Now()
	if err := r.server.Call(ctx, "review.open", map[string]string{"repo": name, "range": "main..change", "manual": "true"}, &opened); err != nil {
		return 0, err
	}
	seconds = time.Since(start).Seconds()
	var shown struct{ Cohorts []struct{} }
	if err = r.server.Call(ctx, "review.show", map[string]string{"id": opened.Space}, &shown); err == nil && len(shown.Cohorts) != files/50 {
		err = fmt.Errorf("%d files gave %d cohorts, and their calls make %d", files, len(shown.Cohorts), files/50)
	}
	return seconds, err
}

// importChange makes a branch of Go packages with ten files each, in which calls join every five packages.
func importChange(ctx context.Context, dir string, files int) error {
	var stream strings.Builder
	add := func(path, text string) {
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(text), text)
	}
	const commit = "commit refs/heads/%s\ncommitter b <b@example.com> 0 +0000\ndata 0\n"
	fmt.Fprintf(&stream, commit, "main")
	add("go.mod", "module app\n")
	fmt.Fprintf(&stream, commit+"from refs/heads/main\n", "change")
	for i := range files {
		text := fmt.Sprintf("package p%d\n\nfunc F%d() {}\n", i/10, i)
		if i%50 >= 10 {
			text = fmt.Sprintf("package p%d\n\nimport \"app/p%d\"\n\nfunc F%d() { p%[2]d.F%[4]d() }\n", i/10, i/10-1, i, i-10)
		}
		add(fmt.Sprintf("p%d/f%d.go", i/10, i), text)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	git := exec.CommandContext(ctx, "sh", "-c", "git init -q -b main && git fast-import --quiet && git reset -q --hard")
	git.Dir, git.Stdin = dir, strings.NewReader(stream.String())
	if said, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("make a repo: %w: %s", err, said)
	}
	return nil
}
