package provider

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// maxLineBytes bounds a line of a client's output, which may hold a whole file.
const maxLineBytes = 128 << 20

// ErrClosed means that the client closed its output.
var ErrClosed = errors.New("the client closed its output")

// A Conn is a client's standard streams, with one JSON value on each line.
type Conn struct {
	// Lines is closed at the end of the client's output.
	Lines <-chan []byte
	// Transcript receives the lines that are worth keeping.
	Transcript io.Writer
	outbox     chan any
}

// Connect starts reading and writing a client's streams.
func Connect(stdin io.WriteCloser, stdout io.Reader, transcript io.Writer) *Conn {
	const backlog = 256
	lines := make(chan []byte)
	conn := &Conn{Lines: lines, Transcript: transcript, outbox: make(chan any, backlog)}
	go func() {
		defer close(lines)
		if err := readLines(stdout, lines); err != nil {
			fmt.Fprintln(transcript, "[supervisor] cannot read the client's output:", err)
		}
	}()
	go func(outbox <-chan any) {
		defer stdin.Close()
		encoder := json.NewEncoder(stdin)
		encoder.SetEscapeHTML(false)
		for message := range outbox {
			_ = encoder.Encode(message) // a client that is gone is noticed by its exit
		}
	}(conn.outbox)
	return conn
}

// readLines avoids bufio.Scanner, which would keep a buffer as large as the longest line.
func readLines(from io.Reader, lines chan<- []byte) error {
	reader := bufio.NewReader(from)
	for line := []byte(nil); len(line) <= maxLineBytes; {
		part, more, err := reader.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if line = append(line, part...); !more {
			lines <- line
			line = nil
		}
	}
	return fmt.Errorf("a line is longer than %d MiB", maxLineBytes>>20)
}

// send never waits: a client that has stopped reading must still be killable.
func (c *Conn) send(message any) {
	select {
	case c.outbox <- message:
	default:
	}
}

// CloseInput ends the client's input after what has been sent.
func (c *Conn) CloseInput() {
	close(c.outbox)
	c.outbox = nil
}

// Keep adds a line to the transcript.
func (c *Conn) Keep(line []byte) { _, _ = c.Transcript.Write(append(line, '\n')) }

// pump passes lines to receive until done reports true. The replies of a handshake
// can hold the user's settings, so protocol messages stay out of the transcript.
func (c *Conn) pump(ctx context.Context, receive func([]byte), done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case line, open := <-c.Lines:
			if !open {
				return ErrClosed
			}
			if !json.Valid(line) {
				c.Keep(line)
			}
			receive(line)
		}
	}
	return nil
}

// decode reads the fields of a message that have the expected types. Clients change
// fields between releases, and one odd field must not make us miss the end of a turn.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

// An rpc is the client side of JSON-RPC, on which the server calls too.
type rpc struct {
	conn *Conn
	// version is left out by servers that do not want it.
	version string
	// notified and asked handle the server's calls. A nil answer is "no such method".
	notified func(method string, params []byte)
	asked    func(method string, params []byte) (answer any)

	lastID  int
	pending map[string]func(result []byte, err error)
}

type rpcMessage struct {
	Version string          `json:"jsonrpc,omitzero"`
	ID      json.RawMessage `json:"id,omitzero"`
	Method  string          `json:"method,omitzero"`
	Params  json.RawMessage `json:"params,omitzero"`
	Result  json.RawMessage `json:"result,omitzero"`
	Error   *rpcError       `json:"error,omitzero"`
}

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitzero"`
}

func (e *rpcError) Error() string {
	message := cmp.Or(e.Message, "error "+strconv.Itoa(e.Code))
	if len(e.Data) > len("null") {
		return message + " " + string(e.Data)
	}
	return message
}

func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	data, _ := json.Marshal(value) // only maps of plain values come here
	return data
}

func (r *rpc) notify(method string, params any) {
	r.conn.send(rpcMessage{Version: r.version, Method: method, Params: encode(params)})
}

// begin makes a call whose reply goes to then.
func (r *rpc) begin(method string, params any, then func(result []byte, err error)) {
	r.lastID++
	id := strconv.Itoa(r.lastID)
	if r.pending == nil {
		r.pending = map[string]func([]byte, error){}
	}
	r.pending[id] = then
	r.conn.send(rpcMessage{Version: r.version, ID: json.RawMessage(id), Method: method, Params: encode(params)})
}

// call makes a call of the handshake, and waits for its reply.
func call[T any](ctx context.Context, r *rpc, method string, params any) (result T, err error) {
	var replied bool
	var failure error
	r.begin(method, params, func(data []byte, err error) { result, failure, replied = decode[T](data), err, true })
	if err := r.conn.pump(ctx, r.Receive, func() bool { return replied }); err != nil {
		return result, err
	}
	if failure != nil {
		return result, fmt.Errorf("%s: %w", method, failure)
	}
	return result, nil
}

// Receive implements Session.
func (r *rpc) Receive(line []byte) {
	const noSuchMethod = -32601
	message := decode[rpcMessage](line)
	switch then := r.pending[string(message.ID)]; {
	case message.Method != "" && message.ID == nil:
		r.notified(message.Method, message.Params)
	case message.Method != "":
		reply := rpcMessage{Version: r.version, ID: message.ID, Result: encode(r.asked(message.Method, message.Params))}
		if reply.Result == nil {
			reply.Error = &rpcError{Code: noSuchMethod, Message: "a channel worker has nobody to answer " + message.Method}
		}
		r.conn.send(reply)
	case then == nil:
	case message.Error != nil:
		delete(r.pending, string(message.ID))
		then(nil, message.Error)
	default:
		delete(r.pending, string(message.ID))
		then(message.Result, nil)
	}
}
