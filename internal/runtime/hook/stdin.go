package hook

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

const (
	maxPayloadBytes = 64 << 20
	// maxSilence is how long a client may send nothing. Some never close stdin.
	maxSilence = 3 * time.Second
)

// readPayload reads one JSON object, without waiting for the end of the input.
func readPayload(stdin io.Reader, silence time.Duration) (object, error) {
	type result struct {
		payload object
		err     error
	}
	done := make(chan result, 1)
	timer := time.NewTimer(silence)
	defer timer.Stop()
	go func() {
		payload, err := decodePayload(&watchedReader{stdin, timer, silence})
		done <- result{payload, err}
	}()
	select {
	case r := <-done:
		return r.payload, r.err
	case <-timer.C:
		return nil, fmt.Errorf("the client's payload did not arrive within %v", silence)
	}
}

// A watchedReader restarts its timer at each read.
type watchedReader struct {
	io.Reader
	timer   *time.Timer
	silence time.Duration
}

func (r *watchedReader) Read(p []byte) (int, error) {
	r.timer.Reset(r.silence)
	n, err := r.Reader.Read(p)
	if err != nil {
		r.timer.Stop() // only decoding is left
	}
	return n, err
}

func decodePayload(stdin io.Reader) (object, error) {
	limited := &io.LimitedReader{R: stdin, N: maxPayloadBytes}
	buffered := bufio.NewReader(limited)
	// Cursor on Windows sends two byte-order marks.
	for {
		if r, _, err := buffered.ReadRune(); err != nil || r != '\ufeff' {
			_ = buffered.UnreadRune() // after an error there is nothing to put back
			break
		}
	}
	decoder := json.NewDecoder(buffered)
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	payload, isObject := value.(object)
	switch {
	case err != nil && limited.N == 0:
		return nil, fmt.Errorf("the client's payload is larger than the limit of %d MiB", maxPayloadBytes>>20)
	case errors.Is(err, io.EOF):
		return nil, errors.New("the client sent no payload")
	case err != nil:
		return nil, fmt.Errorf("the client's payload is not JSON: %w", err)
	case !isObject:
		return nil, errors.New("the client's payload is not a JSON object")
	}
	return payload, nil
}
