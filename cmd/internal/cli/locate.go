package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

func defaultData() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "wardroom"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("there is no default data folder (%w); name one with --data", err)
	}
	return filepath.Join(home, ".local", "share", "wardroom"), nil
}

func (e *env) dataFolder() (string, error) {
	if named := cmp.Or(e.data, os.Getenv("WARDROOM_DATA")); named != "" {
		return filepath.Abs(named)
	}
	return defaultData()
}

// invocation begins a command line that reaches this data folder from any shell.
func (e *env) invocation() string {
	usual, _ := defaultData() // if there is none, every folder is unusual
	if data, err := e.dataFolder(); err == nil && data != usual {
		return terminal.Shell(os.Args[0], "--data", data)
	}
	return terminal.Shell(os.Args[0])
}

// command is a command line that reaches this server, and a workspace if one is named.
func (e *env) command(workspace string, words ...string) string {
	if workspace != "" {
		words = append(words, "--workspace", workspace)
	}
	return e.invocation() + " " + terminal.Shell(words...)
}

// server finds the server. The --data flag wins over the environment.
func (e *env) server() (remote.Client, error) {
	var address, token string
	if e.data == "" {
		address, token = os.Getenv("WARDROOM_URL"), strings.TrimSpace(os.Getenv("WARDROOM_TOKEN"))
	}
	if e.data == "" && token == "" && (address != "" || os.Getenv("WARDROOM_DATA") == "") {
		if client, err := loggedIn(); err != nil || client.URL != "" && (address == "" || strings.TrimRight(address, "/") == client.URL) {
			return client, err
		}
	}
	if address != "" {
		return serverAt(address, token)
	}
	data, err := e.dataFolder()
	if err != nil {
		return remote.Client{}, err
	}
	client, err := remote.InFolder(data)
	client.Token = cmp.Or(token, client.Token)
	return client, err
}

// serverFor is server for a model's client, and never reads the operator's token.
func (e *env) serverFor(token string) (remote.Client, error) {
	if address := os.Getenv("WARDROOM_URL"); e.data == "" && address != "" {
		return serverAt(address, token)
	}
	data, err := e.dataFolder()
	if err != nil {
		return remote.Client{}, err
	}
	address, err := remote.AddressIn(data)
	return remote.Client{URL: address, Token: token}, err
}

// serverAt never falls back on the folder's token, which is another server's secret.
func serverAt(address, token string) (remote.Client, error) {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return remote.Client{}, fmt.Errorf("WARDROOM_URL must look like http://127.0.0.1:9030, not %q", address)
	}
	if token == "" {
		return remote.Client{}, errors.New("WARDROOM_URL is set but WARDROOM_TOKEN is not; set it to an operator's token, or run `wardroom login`")
	}
	return remote.Client{URL: strings.TrimRight(address, "/"), Token: token}, nil
}

// rpc finds the server for every call, since a restart may move it.
func (e *env) rpc(ctx context.Context, method string, params, result any) error {
	client, err := e.server()
	if err != nil {
		return err
	}
	return client.Call(ctx, method, params, result)
}

// workspaceIDs returns the ids of the first few workspaces.
func workspaceIDs(ctx context.Context, server remote.Client) ([]string, error) {
	var list struct{ Items []struct{ ID string } }
	if err := server.Call(ctx, "workspace.list", nil, &list); err != nil {
		return nil, err
	}
	var ids []string
	for _, workspace := range list.Items {
		ids = append(ids, workspace.ID)
	}
	return ids, nil
}
