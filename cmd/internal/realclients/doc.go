// Package realclients connects the real Claude Code, Codex and Gemini CLI, as
// `wardroom connect` says to. Run it with `make test-clients`.
package realclients
