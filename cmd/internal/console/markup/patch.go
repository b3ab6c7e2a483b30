package markup

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// File is one file's part of a patch.
type File struct {
	// Name is empty if the patch gives none, and OldName unless the file was renamed.
	Name, OldName string
	// Tags say what else happened to it, such as New or Binary.
	Tags           []string
	Added, Removed int
	Lines          []Line
}

// Line is a row of a patch. Old and New are its numbers, or zero on a side that lacks it.
type Line struct {
	Kind     Kind
	Old, New int
	Text     string
}

// Kind is a line's class in the stylesheet.
type Kind string

// The kinds. A remark is whatever is not code, such as a hunk's header.
const (
	Same    Kind = "same"
	Added   Kind = "added"
	Removed Kind = "removed"
	Remark  Kind = "remark"
	// Marked is a line that a finding is about.
	Marked Kind = "marked"
)

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)

type patchReader struct {
	files []*File
	// inHeader is set between git's "diff" line and the first hunk.
	inHeader bool
	// The next line's numbers, and how many lines the hunk has left on each side.
	old, new, oldLeft, newLeft int
}

// ParsePatch reads a unified diff. Models write them with wrong counts or no headers, so it refuses nothing, and drops no code.
func ParsePatch(patch string) []*File {
	if patch == "" {
		return nil
	}
	var p patchReader
	lines := strings.Split(strings.TrimSuffix(strings.ToValidUTF8(patch, "\uFFFD"), "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		switch line := lines[i]; {
		case strings.HasPrefix(line, "diff "):
			p.begin(nameInHeader(strings.TrimSuffix(line, "\r")))
			p.inHeader = true
		case p.namesSides(lines[i:]):
			if !p.inHeader {
				p.begin("")
			}
			p.file().Name = cmp.Or(sideName(lines[i+1][4:], "b/"), sideName(line[4:], "a/"))
			p.inHeader = false
			i++
		case p.inHeader && p.header(strings.TrimSuffix(line, "\r")):
		default:
			p.inHeader = false
			p.body(line)
		}
	}
	return p.files
}

func (p *patchReader) begin(name string) { *p = patchReader{files: append(p.files, &File{Name: name})} }

func (p *patchReader) file() *File {
	if p.files == nil {
		p.begin("")
	}
	return p.files[len(p.files)-1]
}

// namesSides tells the two lines that name a file from a removed "-- a" and an added "++ b".
func (p *patchReader) namesSides(rest []string) bool {
	if len(rest) < 2 || !strings.HasPrefix(rest[0], "--- ") || !strings.HasPrefix(rest[1], "+++ ") {
		return false
	}
	endsHunk := p.oldLeft == 1 && p.newLeft == 1
	return p.inHeader || len(rest) > 2 && strings.HasPrefix(rest[2], "@@") && !endsHunk
}

// nameInHeader takes the second name of "diff --git a/x b/x", in which either may have spaces.
func nameInHeader(line string) string {
	names, git := strings.CutPrefix(line, "diff --git ")
	if half := len(names) / 2; git && half > 0 && names[half] == ' ' {
		return sideName(names[half+1:], "b/")
	}
	return sideName(line[strings.LastIndexByte(line, ' ')+1:], "b/")
}

func sideName(side, prefix string) string {
	side, _, _ = strings.Cut(strings.TrimSuffix(side, "\r"), "\t")
	if unquoted, err := strconv.Unquote(side); err == nil {
		side = unquoted
	}
	if side == "/dev/null" {
		return ""
	}
	return strings.TrimPrefix(side, prefix)
}

var modes = map[string]string{"100755": ", executable", "120000": ", a symbolic link", "160000": ", a submodule"}

// header reads one of git's extended header lines.
func (p *patchReader) header(line string) bool {
	f, value := p.file(), ""
	is := func(prefix string) (found bool) {
		value, found = strings.CutPrefix(line, prefix)
		return found
	}
	switch {
	case is("new file mode "):
		f.Tags = append(f.Tags, "New"+modes[value])
	case is("deleted file mode "):
		f.Tags = append(f.Tags, "Deleted")
	case is("new mode "):
		f.Tags = append(f.Tags, "Mode "+value)
	case is("Binary files "):
		f.Tags = append(f.Tags, "Binary")
	case is("rename from "), is("copy from "):
		f.OldName = sideName(value, "")
	case is("rename to "), is("copy to "):
		f.Name = sideName(value, "")
	default:
		return is("index ") || is("old mode ") || is("similarity index ") || is("dissimilarity index ")
	}
	return true
}

func (p *patchReader) body(text string) {
	f, line := p.file(), Line{Kind: Remark, Text: text}
	switch sign := cmp.Or(text, " ")[0]; {
	case strings.HasPrefix(text, "@@"):
		p.hunk(text)
	case sign == '+':
		line = Line{Added, 0, take(&p.new, &p.newLeft), text[1:]}
		f.Added++
	case sign == '-':
		line = Line{Removed, take(&p.old, &p.oldLeft), 0, text[1:]}
		f.Removed++
	case sign == ' ':
		line = Line{Same, take(&p.old, &p.oldLeft), take(&p.new, &p.newLeft), strings.TrimPrefix(text, " ")}
	}
	f.Lines = append(f.Lines, line)
}

func (p *patchReader) hunk(header string) {
	p.old, p.oldLeft, p.new, p.newLeft = 0, 0, 0, 0
	if m := hunkHeader.FindStringSubmatch(header); m != nil {
		for i, field := range []*int{&p.old, &p.oldLeft, &p.new, &p.newLeft} {
			*field, _ = strconv.Atoi(cmp.Or(m[i+1], "1")) // it is at most nine digits
		}
	}
}

// take returns a side's line number, and moves on. Without a header there are no numbers.
func take(number, left *int) int {
	if *left--; *number == 0 {
		return 0
	}
	*number++
	return *number - 1
}
