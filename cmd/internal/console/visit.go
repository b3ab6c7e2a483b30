package console

import (
	"cmp"
	"context"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// wholeLog stands for the workspace of an auditor who is bound to none.
const wholeLog = "_"

var errNoPage = es.ErrNotFound.Withf("there is no such page")

// templates are parsed on first use, so that the command line does not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/*.html"))
})

// visit is one request. Templates get it as $, and use what it exports.
type visit struct {
	Me        gate.Identity
	Workspace id.Workspace
	// Page is the template's name, and Heading what it gave to Title.
	Page, Heading string
	Main          template.HTML
	Problem       error
	Consent       consent

	console   Console
	request   echo.Context
	ctx       context.Context
	embedded  bool // a picture or a stream within a page
	grows     bool // the page has a list that grows in place
	agents    []workspaceview.Agent
	keys      map[string]string // of tickets, by id
	inbox     *inbox
	standings map[id.Agent]standing
}

// page serves a person, who is sent to sign in if need be.
func (c Console) page(serve func(*visit) error) echo.HandlerFunc {
	return func(request echo.Context) error {
		v := c.visit(request)
		if session := v.session(); session.Cookie != "" && session.Key == "" {
			return loader(request)
		}
		leave, err := v.admit(asRequest)
		if errors.Is(err, credential.ErrUnauthenticated) {
			return request.Redirect(http.StatusSeeOther, "/signin"+nextQuery(request.Request().URL.RequestURI()))
		}
		if err == nil {
			defer leave()
		}
		if err = cmp.Or(err, v.readable()); err == nil {
			err = serve(v)
		}
		if err == nil || request.Response().Committed {
			return nil
		}
		v.Problem = v.spoken(v.shown(err), nil)
		if status := transport.Status(v.Problem); v.Me.Role == "" || v.Workspace == "" || v.frame(status, "problem") != nil {
			return v.alone(status, "problem")
		}
		return nil
	}
}

// loader answers a browser's navigation, which cannot carry the key, with a
// script that asks for the page again with it.
func loader(request echo.Context) error {
	page, err := render("loader", nil)
	if err != nil {
		return err
	}
	return request.HTML(http.StatusOK, string(page))
}

// api serves the pages' script.
func (c Console) api(stream bool, serve func(*visit) error) echo.HandlerFunc {
	return func(request echo.Context) error {
		v := c.visit(request)
		v.embedded = request.Request().Method == http.MethodGet
		leave, err := v.admit(stream)
		if err != nil {
			return transport.Refuse(request, err)
		}
		defer leave()
		return audit.Fail(request, serve(v))
	}
}

// Which of the node's limits a visit counts towards.
const asRequest, asStream = false, true

// admit identifies the visitor, who has the same limits as the token behind the session.
func (v *visit) admit(stream bool) (leave func(), err error) {
	v.Me, leave, err = v.console.limits.Admit(v.request.Request(), stream, v.identify)
	return leave, err
}

// readable refuses an address that no store could look up.
func (v *visit) readable() error {
	address, err := url.QueryUnescape(v.request.Request().URL.RequestURI())
	if err != nil || !utf8.ValidString(address) || strings.ContainsRune(address, 0) {
		return es.ErrInvalid.Withf("the address is not valid text")
	}
	return nil
}

// shown returns the refusal in an error, without the template's place in it.
func (v *visit) shown(err error) error {
	if refusal, ok := errors.AsType[*es.Error](err); ok {
		return refusal
	}
	return gate.Conceal(v.ctx, v.request.Path(), err)
}

func (v *visit) home() error {
	if !v.Me.IsPerson() {
		return v.request.Redirect(http.StatusSeeOther, "/w/"+cmp.Or(string(v.Me.Workspace), wholeLog)+"/audit")
	}
	if len(v.Me.Roles) == 0 {
		return es.ErrDenied.Withf("you have no role in any workspace; an admin gives one with `wardroom person update`")
	}
	all, err := ask[projections.Items[workspaceview.Workspace]](v, "workspace.list")
	if err != nil {
		return err
	}
	if len(all.Items) == 0 {
		return es.ErrNotFound.Withf("there is no workspace yet; make one with `wardroom workspace upsert default --starter-team`")
	}
	return v.request.Redirect(http.StatusSeeOther, v.Start(all.Items[0].ID))
}

// Start is the path of the visitor's first page in a workspace.
func (v *visit) Start(in id.Workspace) string {
	if v.Me.Roles.In(in) == person.Auditor {
		return "/w/" + string(in) + "/audit"
	}
	return "/w/" + string(in) + "/inbox"
}

func (v *visit) show(page string) error {
	v.Page = page
	// The trail itself finds what the whole log is to a bound auditor.
	if !v.Opens(page) && (v.Workspace != wholeLog || leastFor(page) != person.Auditor) {
		return v.Me.Lacks(leastFor(page), v.Workspace, "this page")
	}
	return v.frame(http.StatusOK, page)
}

// frame renders the page first, since the layout needs its title.
func (v *visit) frame(status int, page string) (err error) {
	if v.Main, err = render(page, v); err != nil {
		return err
	}
	whole, err := render("layout", v)
	if err != nil {
		return err
	}
	return v.request.HTML(status, string(whole))
}

// alone renders a page that has no navigation.
func (v *visit) alone(status int, page string) (err error) {
	v.Me = gate.Identity{}
	return v.frame(status, page)
}

func render(name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, name, data)
	return template.HTML(uncolouredHTML(out.String())), err
}

// ServerProblems is what the banner on every page says.
func (v *visit) ServerProblems() []operator.Problem { return v.console.Problems(v.ctx) }

// Title names the page, and returns the name.
func (v *visit) Title(title any) string {
	v.Heading = text(title)
	return v.Heading
}

// Base begins the path of each page of the workspace.
func (v *visit) Base() string { return "/w/" + string(v.Workspace) }

// ID is the id in the page's path.
func (v *visit) ID() string { return v.request.Param("id") }

// Query returns a parameter of the page's address.
func (v *visit) Query(name string) string { return strings.TrimSpace(v.request.QueryParam(name)) }

// Here returns the page's address with one parameter changed.
func (v *visit) Here(name string, value any) string {
	query := v.request.Request().URL.Query()
	query.Set(name, text(value))
	return v.request.Request().URL.EscapedPath() + "?" + query.Encode()
}

// In reports whether the page lies under one of some paths.
func (v *visit) In(paths ...string) bool {
	for _, path := range paths {
		if strings.HasPrefix(v.Page, path) {
			return true
		}
	}
	return false
}

// part is what a partial template gets: the visit, and something to show.
type part struct {
	*visit
	It any
}

// With wraps something for a partial template.
func (v *visit) With(it any) part { return part{v, it} }
