package id

// The kinds that several families refer to. A kind that only one family uses
// is declared in that family's domain package.
type (
	// Workspace identifies a workspace. The operator may choose it instead.
	Workspace string
	// Agent identifies an agent.
	Agent string
	// Team identifies a team.
	Team string
	// Project identifies a project.
	Project string
	// Repo identifies a registered repository.
	Repo string
	// Space identifies a space.
	Space string
	// Conversation identifies one conversation of a space.
	Conversation string
	// Message identifies a message.
	Message string
	// Ticket identifies a ticket.
	Ticket string
	// Person identifies somebody with an account.
	Person string
	// Credential identifies a token, without revealing it.
	Credential string
	// Confirmation identifies a question that the gate put to a person.
	Confirmation string
	// Run identifies one turn of an agent.
	Run string
	// Tracker identifies a repository's or a team's issues, that tickets are synced with.
	Tracker string
	// Change identifies the commits that are on their way to a base branch.
	Change string
	// RuntimeProfile identifies a launch recipe.
	RuntimeProfile string
)

func (Workspace) Prefix() string      { return "wsp" }
func (Person) Prefix() string         { return "per" }
func (Agent) Prefix() string          { return "agt" }
func (Team) Prefix() string           { return "tem" }
func (Project) Prefix() string        { return "prj" }
func (Repo) Prefix() string           { return "rep" }
func (Space) Prefix() string          { return "spc" }
func (Conversation) Prefix() string   { return "cnv" }
func (Message) Prefix() string        { return "msg" }
func (Ticket) Prefix() string         { return "tkt" }
func (Credential) Prefix() string     { return "tok" }
func (Confirmation) Prefix() string   { return "cnf" }
func (Run) Prefix() string            { return "run" }
func (RuntimeProfile) Prefix() string { return "rtp" }
func (Tracker) Prefix() string        { return "trk" }
func (Change) Prefix() string         { return "chg" }
