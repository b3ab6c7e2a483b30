package repo

import "slices"

// testSettings are files that a test runner obeys just for being there.
var testSettings = Globs{"conftest.py", "jest.config.*", "vitest.config.*", ".mocharc.*", ".rspec", "phpunit.xml*"}

// Tests names the files that hold a project's tests, by the common conventions.
var Tests = append(Globs{
	"test", "tests", "Tests", "*.Tests", "spec", "__tests__", "__snapshots__", "testdata",
	"*_test.*", "test_*.*", "tests.*", "test.*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.*", "*Tests.*",
}, testSettings...)

// EditedTests returns those of a change's files by which it could pass its check without meeting the tests that there were.
// Only changes that would land unseen are asked that, and only under the default protected paths.
func (s Settings) EditedTests(files, added []string) []string {
	if s.Land != Auto || s.ProtectedPaths != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !Tests.Match(file) || slices.Contains(added, file) && !testSettings.Match(file)
	})
}
