package memory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

// Domain is a domain as it is stored: name, or repo:scope/name.
type Domain string

// SystemDomains are those that the server itself writes to.
var SystemDomains = []string{"decisions", "ticket-outcomes", "pr-reviews", "review-suppressions", "review-guidelines", "orchestration"}

var (
	// A ++ or # counts only after a letter, so C, C++ and C# differ and #ops is ops.
	sluggable = regexp.MustCompile(`\pL[\pL\pM]*(?:\+\+|#)?|[\pN\pZ\s-]+`)
	gaps      = regexp.MustCompile(`[\pZ\s-]+`)
)

// Slug reduces a name to lower-case letters of any script, digits and single dashes.
func Slug(name string) string {
	kept := strings.Join(sluggable.FindAllString(strings.ToLower(name), -1), "")
	return strings.Trim(gaps.ReplaceAllString(kept, "-"), "-")
}

// DomainOf joins a repo's scope, which may be empty, and a name.
func DomainOf(scope, name string) Domain {
	if scope == "" {
		return Domain(Slug(name))
	}
	return Domain("repo:" + scope + "/" + Slug(name))
}

// Split returns the repo's scope, if there is one, and the bare name.
func (d Domain) Split() (scope, name string) {
	if rest, scoped := strings.CutPrefix(string(d), "repo:"); scoped {
		if scope, name, ok := strings.Cut(rest, "/"); ok {
			return scope, name
		}
	}
	return "", string(d)
}

// Filter returns what a reader's spelling of a domain is stored as.
func Filter(domain string) Domain { return DomainOf(Domain(strings.ToLower(domain)).Split()) }

// Name is the domain without its scope.
func (d Domain) Name() string {
	_, name := d.Split()
	return name
}

// Place is a domain as results show it.
type Place struct {
	Domain     Domain  `json:"domain"`
	DomainName string  `json:"domain_name"`
	Repo       *string `json:"repo"`
}

// Place spells the domain out.
func (d Domain) Place() Place {
	scope, name := d.Split()
	if scope == "" {
		return Place{d, name, nil}
	}
	return Place{d, name, &scope}
}

// Access is what a role may do in a domain.
type Access string

// The levels of access.
const (
	None  Access = "none"
	Read  Access = "read"
	Write Access = "write"
)

func (Access) Enum() []string { return []string{"none", "read", "write"} }

// General is the role of a caller who has no other.
const General roster.Role = "general"

// ParseRole ignores case, and takes an unknown role for General.
func ParseRole(text string) roster.Role {
	if text = normal(text); slices.Contains(General.Enum(), text) {
		return roster.Role(text)
	}
	return General
}

// DomainEvents is the catalog of Domains, which are one stream in a workspace.
var DomainEvents = es.NewCatalog[Domains]("memory_domains", DomainCreated{}, AccessGranted{})

// Domains is a workspace's domains and grants.
type Domains struct {
	Known map[Domain]bool
	// Grants are by bare name and role, so a repo's variant of a domain shares them.
	Grants map[string]Access
}

// Access is Write until the operator says otherwise.
func (d Domains) Access(name string, role roster.Role) Access {
	return cmp.Or(d.Grants[name+"/"+string(role)], Write)
}

// CheckWrite refuses a role that may not change a domain.
func (d Domains) CheckWrite(domain Domain, role roster.Role) error {
	if d.Access(domain.Name(), role) != Write {
		return es.ErrDenied.Withf("the role %s may not write to the domain %s; use another, or ask the operator for `wardroom memory grant`", role, domain.Name())
	}
	return nil
}

// Events of Domains.
type (
	DomainCreated struct {
		Domain      Domain `json:"domain"`
		Label       string `json:"label"`
		Description string `json:"description,omitempty"`
	}
	AccessGranted struct {
		Name   string      `json:"domain_name" audit:"keep"`
		Role   roster.Role `json:"role"`
		Access Access      `json:"access"`
	}
)

func (DomainCreated) EventType() string { return "MemoryDomainCreated" }
func (e DomainCreated) Apply(d *Domains, _ es.Meta) {
	put(&d.Known, e.Domain, true)
}

func (AccessGranted) EventType() string { return "MemoryAccessGranted" }
func (e AccessGranted) Apply(d *Domains, _ es.Meta) {
	put(&d.Grants, e.Name+"/"+string(e.Role), e.Access)
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// Filing is the arguments that say where a fact or policy goes.
type Filing struct {
	Domain      string `json:"domain" max:"400" jsonschema:"A subject area, such as deploys. Created if new."`
	Repo        string `json:"repo,omitempty" max:"400" jsonschema:"Id or owner/name, if it holds for one repo only."`
	Label       string `json:"domain_label,omitempty" max:"400"`
	Description string `json:"domain_description,omitempty" max:"2000"`
	Role        string `json:"agent_role,omitempty" max:"100" default:"general"`
}

// Create is the decider that makes sure of a domain.
func (f Filing) Create(domain Domain) func(Domains) ([]es.Event[Domains], error) {
	return func(d Domains) ([]es.Event[Domains], error) {
		if d.Known[domain] {
			return nil, nil
		}
		return []es.Event[Domains]{DomainCreated{domain, cmp.Or(f.Label, f.Domain), f.Description}}, nil
	}
}

// CheckName refuses a name of which no slug is left.
func CheckName(name string) error {
	if Slug(name) == "" {
		return es.ErrInvalid.Withf("domain must have a letter or a digit, and %.80q has none; domain_label takes any text", name)
	}
	return nil
}

// Grant sets a role's access to a domain, in every repo. The domain need not exist yet.
type Grant struct {
	Domain string      `json:"domain" max:"400"`
	Role   roster.Role `json:"role"`
	Access Access      `json:"access"`
}

// Granted is the grant as it is stored.
func (c Grant) Granted() AccessGranted {
	return AccessGranted{Slug(Domain(c.Domain).Name()), c.Role, c.Access}
}

func (c Grant) Decide(d Domains) ([]es.Event[Domains], error) {
	e := c.Granted()
	if err := CheckName(Domain(c.Domain).Name()); err != nil || d.Access(e.Name, e.Role) == e.Access {
		return nil, err
	}
	return []es.Event[Domains]{e}, nil
}
