package transport

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

const (
	// modernVersion has no initialize and no sessions: each request says who its client is.
	modernVersion = "2026-07-28"
	// lastBatchVersion is the newest that has batches.
	lastBatchVersion = "2025-03-26"
)

var versions = []string{modernVersion, "2025-11-25", "2025-06-18", lastBatchVersion, "2024-11-05"}

// checkVersion refuses a protocol that we do not speak with the list of those that we do, so that the client can fall back.
func checkVersion(header, body string) *jsonrpc.Error {
	if header != "" && body != "" && header != body {
		return mismatch(versionHeader, header, body)
	}
	for _, version := range []string{header, body} {
		if version != "" && !slices.Contains(versions, version) {
			data, _ := es.Marshal(mcp.UnsupportedProtocolVersionData{Supported: versions, Requested: es.Clip(version, 80)}) // only strings
			return &jsonrpc.Error{Code: mcp.CodeUnsupportedProtocolVersion, Message: "unsupported protocol version", Data: data}
		}
	}
	return nil
}

// checkModernCall holds a tools/call to what the newest protocol requires.
func checkModernCall(header http.Header, m *message[callParams]) *jsonrpc.Error {
	if m.Params.Meta.Version == "" || m.Params.Meta.Capabilities == nil {
		text := fmt.Sprintf("params._meta must have %s and %s", mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities)
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: text}
	}
	for _, pair := range [...][2]string{{versionHeader, modernVersion}, {"Mcp-Method", m.Method}, {"Mcp-Name", m.Params.Name}} {
		if sent := header.Get(pair[0]); sent != pair[1] {
			return mismatch(pair[0], sent, pair[1])
		}
	}
	return nil
}

func mismatch(name, header, body string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: mcp.CodeHeaderMismatch, Message: fmt.Sprintf("the header %s is %.80q, and the body has %.80q", name, header, body)}
}

// modernResult adds what each result of the newest protocol has.
func (t *Transport) modernResult(result []byte, kind string) []byte {
	return slices.Concat(bytes.TrimSuffix(result, []byte("}")), []byte(`,"resultType":"`+kind+`","_meta":{"`+mcp.MetaKeyServerInfo+`":`), t.serverInfo, []byte("}}"))
}
