// Package pack encodes values for this same build to read: messages to followers, and snapshots.
package pack

import (
	"bytes"
	"reflect"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// Every time in the log is in UTC, and the library would give it back in the node's zone.
func init() {
	msgpack.Register(time.Time{}, nil, func(d *msgpack.Decoder, v reflect.Value) error {
		at, err := d.DecodeTime()
		v.Set(reflect.ValueOf(at.UTC()))
		return err
	})
}

// Append encodes a value at the end of a buffer.
func Append(to []byte, value any) ([]byte, error) {
	out := bytes.NewBuffer(to)
	encoder := msgpack.NewEncoder(out)
	encoder.UseArrayEncodedStructs(true)
	err := encoder.Encode(value)
	return out.Bytes(), err
}

// Read decodes what Append has written.
func Read(encoded []byte, into any) error { return msgpack.Unmarshal(encoded, into) }
