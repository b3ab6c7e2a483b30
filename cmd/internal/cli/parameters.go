package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

// parameters are a method's arguments as a command line.
type parameters []*parameter

// declare gives a command one flag for each argument.
func declare(c *cobra.Command, schema *args.Schema) parameters {
	var all parameters
	spellings := map[string]string{}
	for _, property := range schema.Properties {
		p := &parameter{Property: property, flag: flagName(property.Name, schema)}
		all, spellings[dashed(p.Name)] = append(all, p), p.flag
	}
	flags := c.Flags()
	flags.SortFlags = false
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if short, ok := spellings[dashed(name)]; ok {
			name = short
		}
		return pflag.NormalizedName(name)
	})
	for _, p := range all {
		if flag := flags.VarPF(p, p.flag, "", p.help()); p.Schema.Type == "boolean" {
			flag.NoOptDefVal = "true"
		}
		if choices := p.choices(); choices != nil {
			_ = c.RegisterFlagCompletionFunc(p.flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	}
	return all
}

// flagName drops _id and _ids, since names are taken too, unless that would
// make two arguments look alike.
func flagName(name string, schema *args.Schema) string {
	stem := func(name string) string { return strings.TrimSuffix(strings.TrimSuffix(name, "_ids"), "_id") }
	if slices.ContainsFunc(schema.Properties, func(other args.Property) bool { return other.Name != name && stem(other.Name) == stem(name) }) {
		return dashed(name)
	}
	return dashed(stem(name))
}

// positional are the required arguments, and the optional ones declared before
// them. A switch is always a flag.
func (all parameters) positional() parameters {
	list := slices.DeleteFunc(slices.Clone(all), func(p *parameter) bool {
		return p.Name == mcpapi.WorkspaceArg || p.Schema.Type == "boolean"
	})
	for len(list) > 0 && !list[len(list)-1].Required {
		list = list[:len(list)-1]
	}
	return list
}

func (all parameters) synopsis() string {
	var text string
	for _, p := range all.positional() {
		if p.Required {
			text += " " + p.placeholder()
		} else {
			text += " [" + p.placeholder() + "]"
		}
	}
	for _, p := range all {
		if p.Required && p.Schema.Type == "boolean" {
			text += " --" + p.flag + "[=false]"
		}
	}
	return text
}

// collect gives the words to the arguments that no flag has set, and returns
// everything that was given. Defaults are the server's to apply.
func (all parameters) collect(words []string) (terminal.Record, error) {
	open := slices.DeleteFunc(all.positional(), func(p *parameter) bool { return p.value != nil })
	spare := len(words)
	for _, p := range open {
		if p.Required {
			spare--
		}
	}
	for _, p := range open {
		if len(words) == 0 || !p.Required && spare <= 0 {
			continue
		}
		if !p.Required {
			spare--
		}
		if err := p.Set(words[0]); err != nil {
			return nil, fmt.Errorf("%s: %w", p.placeholder(), err)
		}
		words = words[1:]
	}
	if len(words) > 0 {
		return nil, fmt.Errorf("unexpected argument %q", words[0])
	}

	given := terminal.Record{}
	for _, p := range all {
		switch {
		case p.value != nil:
			given.Set(p.Name, p.value)
		case p.Required && p.Schema.Type == "boolean":
			return nil, fmt.Errorf("give --%s or --%[1]s=false", p.flag)
		case p.Required:
			return nil, fmt.Errorf("%s is missing", p.placeholder())
		}
	}
	return given, nil
}

// idFlag declares a flag that also answers to NAME-id, as generated flags do.
func idFlag(c *cobra.Command, value *string, name, help string) {
	flags := c.Flags()
	flags.StringVar(value, name, "", help)
	others := flags.GetNormalizeFunc()
	flags.SetNormalizeFunc(func(set *pflag.FlagSet, spelling string) pflag.NormalizedName {
		if dashed(spelling) == name+"-id" {
			spelling = name
		}
		return others(set, spelling)
	})
}
