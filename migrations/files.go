// Package migrations holds Wardroom's SQL: goose migrations for the tables that
// are never rebuilt, and the DDL of each read model.
package migrations

import (
	"embed"
	"fmt"
	"io/fs"
)

// Schema is the Postgres schema of every table that is never rebuilt.
const Schema = "wardroom"

//go:embed */*.sql
var files embed.FS

// ReadModel returns the DDL in readmodels/<name>.sql. Names are constants in
// the program, so a missing file panics.
func ReadModel(name string) string {
	ddl, err := files.ReadFile("readmodels/" + name + ".sql")
	if err != nil {
		panic(fmt.Sprintf("the read model %q has no DDL: %v", name, err))
	}
	return string(ddl)
}

// Analytics returns the views in analytics/*.sql, in order of file name.
func Analytics() string {
	var all []byte
	names, _ := fs.Glob(files, "analytics/*.sql") // the pattern is valid
	for _, name := range names {
		ddl, _ := files.ReadFile(name) // it was just listed
		all = append(append(all, ddl...), '\n')
	}
	return string(all)
}
