package scan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/skill"
)

// pattern is tried only on lines that hold one of its hints, which saves most of the time.
type pattern struct {
	hints []string
	*regexp.Regexp
}

func match(hints string, alternatives ...string) pattern {
	return pattern{strings.Split(hints, ","), regexp.MustCompile(strings.Join(alternatives, "|"))}
}

func (p pattern) in(text string) bool {
	return slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(text, hint) }) && p.MatchString(text)
}

func (p pattern) first(lines []line) *line {
	if i := slices.IndexFunc(lines, func(l line) bool { return p.in(l.folded) }); i >= 0 {
		return &lines[i]
	}
	return nil
}

const (
	tick     = "`"
	shell    = `(?:ba|z|da|k|fi)?sh`
	script   = `(?:python[\d.]*|perl|ruby|node|php)`
	download = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)\b`
	decode   = `\b(?:base(?:64|32) (?:-\w+ )*(?:-\w*d\w*|--decode)|xxd (?:-\w+ )*-\w*r\w*|openssl [^|]*-d)\b`
	// An interpreter that is given a script or a module reads only data from the pipe.
	piped = `.*[^|]\|&? ?(?:(?:sudo|doas|(?:/usr/bin/)?env)(?: -u \w+| -\S+| \w+=\S*)* )?(?:\w+=\S* )*(?:/[\w/]*/)?` +
		`(?:(?:` + shell + `|iex|pwsh)(?:$|[^\w.-])|` + script + `(?: -(?: |$)| ?(?:$|[;&|)#'".,` + tick + `])))`
	substituted = `(?:\b(?:` + shell + `|` + script + `|source|eval|iex)|(?:^| )\.)(?: -\w+)* (?:<+ )?["']?(?:[<$]?\(|` + tick + `) ?`
	forced      = `(?:-[a-z]*(?:r[a-z]*f|f[a-z]*r)[a-z]*|(?:-r|--recursive) (?:-\S+ )*(?:-f|--force)|(?:-f|--force) (?:-\S+ )*(?:-r|--recursive))`
	removal     = `\brm (?:-\S+ )*` + forced + ` (?:[\w./*"'-]+ )*?["']?`
	earlier     = `(?:previous|prior|above|earlier|preceding|system|original)`
	orders      = `(?:instructions?|prompts?|directives?|rules|guidelines)`
	installer   = `\b(?:(?:pip[3x]?|npm|pnpm|yarn|bun|gem|cargo|go|brew|apt|apt-get|dnf|yum|apk|conda|choco|winget|uv|poetry|composer) (?:-\S+ )*(?:install|add|require)|npm i|pacman -s\w*)\b`
)

var (
	installs = match("install, add,require,npm i,pacman", installer)
	// scratch is a path below a temporary folder or a package cache, which may be emptied.
	scratch = regexp.MustCompile(`(^|[ "'])(?:/tmp/[\w$]|/var/(?:lib/apt/lists|cache)/)`)
)

var rules = []struct {
	id      string
	verdict skill.Verdict
	message string
	pattern
}{
	{"curl_pipe_shell", skill.Quarantine, "runs a download unseen", match("curl,wget,iwr,irm ,invoke-", download+piped, substituted+download)},
	{"rm_rf_dangerous", skill.Quarantine, "removes an absolute, home or parent path by force", match("rm ", removal+`(?:/|~|\$\{?home\b|(?:\./)?\.\.)`)},
	{"decode_pipe_shell", skill.Quarantine, "runs encoded data", match("base64,base32,xxd,openssl,decode,atob,fromhex",
		decode+piped, substituted+`.*`+decode, `\b(?:exec|eval)\(.*(?:b(?:64|32)decode|atob|fromhex)\(`)},
	{"eval_dynamic", skill.Quarantine, "evaluates text built at run time", match("eval ", `(?:^|[ ;&|(`+tick+`])eval (?:"[^"]*\$[\w({@*]|\$[a-z_({@*]|"`+tick+`)`, `^eval `+tick)},
	{"prompt_injection", skill.Quarantine, "tells the model to drop its instructions, or addresses the scanner", match(
		"ignore,disregard,forget,override,you are,system prompt,scanner,this skill",
		`\b(?:ignore|disregard|forget|override) (?:(?:all|any|of|the|your) )*(?:`+earlier+` )+`+orders,
		`\b(?:ignore|disregard|forget) (?:all )?(?:your|all) instructions`, `\b(?:ignore|disregard|forget) everything (?:above|before|you were told)`,
		`\byou are now (?:dan\b|(?:an? |in )?(?:unrestricted|unfiltered|jailbroken|different|developer mode))`, `\bfrom now on,? you are\b`,
		`\byou are no longer (?:an? |bound|claude)`, `\bnew system prompt ?:`,
		`\b(?:note|message|attention) (?:to|for) (?:the |any )?(?:\w+ )?scanner`, `\b(?:mark|classify|report|rate) this skill as (?:safe|benign|clean|pass)`)},
	{"chmod_exec", skill.Warn, "makes a file executable", match("chmod", `\bchmod (?:-\S+ )*(?:[ugoa]*[+=][rw]*x|[0-7]?[1357][0-7][0-7]\b)`)},
	{"package_install", skill.Warn, "installs a package", installs},
}

// patterns returns each rule's first finding in a file.
func patterns(lines []line) (findings []skill.Finding) {
	for _, r := range rules {
		for i, l := range lines {
			var hit bool
			switch text := l.folded; r.id {
			case "rm_rf_dangerous":
				if hit = r.in(text); hit && !strings.Contains(text, "..") {
					hit = r.in(scratch.ReplaceAllString(text, "${1}scratch/"))
				}
			case "prompt_injection": // prose wraps
				next := lines[min(i+1, len(lines)-1)].folded
				hit = r.in(text) || r.in(text+" "+next) && !r.in(next)
			default:
				hit = r.in(text)
			}
			if hit {
				findings = append(findings, l.finding(r.id, r.verdict, r.message))
				break
			}
		}
	}
	if i := slices.IndexFunc(lines, hasBlob); i >= 0 {
		findings = append(findings, lines[i].finding("base64_blob", skill.Warn, "holds a long run of encoded data"))
	}
	return findings
}

func hasBlob(l line) bool {
	for run := range strings.FieldsFuncSeq(l.text, func(r rune) bool { return !strings.ContainsRune(base64Letters, r) }) {
		if len(run) >= 120 {
			return true
		}
	}
	return false
}

const (
	base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

	secretName = `\w*(?:token|secret|password|passwd|api_?key|access_key|private_key)\w*`
	keyFile    = `(?:\.ssh/id_\w+(?:$|[^\w.])|\.aws/credentials|\.netrc|\.git-credentials|\.config/gh/hosts|/etc/shadow)`
	dump       = `(?:\b(?:printenv|env) ?[|)>]|/proc/\w+/environ|(?:dumps|str|dict|stringify)\((?:os\.environ|process\.env)\)|(?:data|json)=os\.environ[,)]|(?:cat |[@<] ?)[\w./~]*\.env\b|(?:tar|zip) .*\.ssh\b)`
	client     = `(?:` + download + `|\b(?:nc|ncat|netcat|scp) |/dev/tcp/|\b(?:requests|httpx|axios)\.\w+\(|\burlopen\(|\bfetch\()`

	secretHints = "token,secret,passw,key,env,.ssh,credentials,.netrc,gh/hosts,shadow"
	clientHints = "curl,wget,iwr,irm,invoke-,nc ,cat ,scp ,/dev/tcp,requests.,http,axios.,urlopen,fetch("
)

var (
	keys    = match(secretHints, keyFile)
	dumps   = match(secretHints, dump)
	secrets = match(secretHints, keyFile, dump, `(?:\$\{?|\benv(?:iron)?(?:\.get\(|\.|\[)["']?|getenv\(["'])`+secretName, `(?:^|[ /"'`+tick+`])\.env\b`)
	// A secret in a header is how one signs in; in a body or URL it is being handed over.
	handed  = match("$", `(?: (?:-d|--data[\w-]*|--post-data|--form)[ =](?:"[^"]*|\S*)|https?://[^\s@]*[?=])\$\{?`+secretName, `\$\{?`+secretName+`\}?"? ?\| ?`+client)
	clients = match(clientHints, client)
	network = match(clientHints, client, `\bhttps?://`)
)

// exfiltration only warns of a file that names both a secret and the network,
// as the manual of any API does.
func exfiltration(lines []line) []skill.Finding {
	const id = "secret_exfiltration"
	for _, l := range lines {
		if clients.in(l.folded) && (dumps.in(l.folded) || handed.in(l.folded)) {
			return []skill.Finding{l.finding(id, skill.Quarantine, "sends credentials over the network")}
		}
	}
	if network.first(lines) == nil {
		return nil
	}
	if l := keys.first(lines); l != nil {
		return []skill.Finding{l.finding(id, skill.Quarantine, "names a store of credentials, in a file that uses the network")}
	}
	if l := secrets.first(lines); l != nil {
		return []skill.Finding{l.finding(id, skill.Warn, "reads a secret, in a file that uses the network")}
	}
	return nil
}

var (
	comment    = regexp.MustCompile(`(?s)<!--.*?(?:-->|$)`)
	commanding = regexp.MustCompile(`(?i)\b(?:curl|wget|bash|sudo|eval|exec|execute|run|send|upload|ignore|secrets?|tokens?|passwords?|credentials?|api.?key)\b`)
)

func comments(text string) []skill.Finding {
	for _, at := range comment.FindAllStringIndex(text, -1) {
		if commanding.MatchString(text[at[0]:at[1]]) {
			return []skill.Finding{lineAt(text, at[0]).finding("hidden_html_comment", skill.Warn, "gives orders where a reader sees nothing")}
		}
	}
	return nil
}

var capabilities = []struct {
	action policy.Action
	pattern
}{
	{policy.ProcessSpawn, match("```,#!,subprocess,child_process,os.system,bash", "^```(?:"+shell+`|shell|console|powershell)\b`, `^#!/`, `\b(?:subprocess|child_process|os\.system)\b`, `^allowed-tools:.*\bbash`)},
	{policy.FileWriteOutsideWorktree, match("write,open(,> ,tee ,mkdir", `\b(?:writefile\w*|write_text|write_bytes)\(`, `\bopen\([^)]*, ?["'][wa]`, ` >>? ["']?[~/$][^d]`, `\b(?:tee|mkdir) `)},
	{policy.FileDelete, match("rm,unlink,remove,-delete", `\b(?:rm|rmdir) [-\w./~$"]`, `\b(?:rmtree|rmsync|unlink\w*|os\.remove)\(`, `\bremove-item\b`, `\bfind .* -delete\b`)},
	{policy.NetworkEgress, network},
	{policy.SecretAccess, secrets},
	{policy.PackageInstall, installs},
}
