package sse_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"drawbar/internal/flow"
	"drawbar/internal/sse"
)

func readAll(in io.Reader) (all []sse.Event, err error) {
	for r := sse.NewReader(in); ; {
		e, err := r.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return all, err
		}
		all = append(all, e)
	}
}

var streams = map[string]string{
	"event: a\ndata: 1\n\ndata:2\n\n":          `a"1" "2" `,
	"data: 1\r\n\r\ndata: 2\r\rdata: 3\n\r\n":  `"1" "2" "3" "" `,
	"\ufeffdata: 1\ndata\ndata:  2\n\n":        `"1\n\n 2" `,
	": note\nid: 7\n\n\nevent:a\nevent:b\n\n":  `"" "" b"" `,
	"data: a: b\nData: no\ndata : no\n\ndata:": `"a: b" ""cut `,
	"data: 1\r\n":   `"1"cut `,
	"data: 1\r\n\r": `"1" `,
}

func TestEventsAreReadAsTheStandardSays(t *testing.T) {
	for stream, want := range streams {
		all, err := readAll(strings.NewReader(stream))
		got := ""
		for _, e := range all {
			got += fmt.Sprintf("%s%q%s ", e.Name, e.Data, map[bool]string{true: "cut"}[e.Cut])
		}
		if got != want || err != nil {
			t.Errorf("%q: got %s, %v", stream, got, err)
		}
	}
}

func TestAnEventDoesNotWaitForTheNext(t *testing.T) {
	for _, event := range []string{"data: 1\n\n", "data: 1\r\r", "data: 1\r\n\r\n"} {
		lost := errors.New("lost")
		r := sse.NewReader(io.MultiReader(strings.NewReader(event), iotest.ErrReader(lost)))
		if e, err := r.Next(); e.Raw != event || err != nil {
			t.Errorf("%q: got %q, %v", event, e.Raw, err)
		}
		if _, err := r.Next(); !errors.Is(err, lost) {
			t.Errorf("%q: then %v", event, err)
		}
	}
}

func TestAnEditKeepsTheOtherLines(t *testing.T) {
	all, _ := readAll(strings.NewReader("\ufeff: note\r\nevent:a\r\ndata: 1\r\nid: 7\r\ndata: 2\r\n\r\n"))
	if got := all[0].With("b", "x\ry"); got != "\ufeff: note\r\nevent: b\r\ndata: x\r\ndata: y\r\nid: 7\r\n\r\n" {
		t.Errorf("got %q", got)
	}
	if got := sse.Format("a", "x\n\ny"); got != "event: a\ndata: x\ndata: \ndata: y\n\n" {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	for _, stream := range []string{" data: 1\n\n", "\n\ufeffdata: 1\n\n"} {
		if _, err := readAll(strings.NewReader(stream)); err == nil {
			t.Errorf("%q was read", stream)
		}
	}
	if _, err := readAll(strings.NewReader(strings.Repeat("x", sse.MaxEvent+1))); !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("an event past the limit: %v", err)
	}
}

func FuzzEventsKeepTheirBytesHoweverTheyArrive(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		all, err := readAll(strings.NewReader(stream))
		slowly, _ := readAll(iotest.OneByteReader(strings.NewReader(stream)))
		joined := ""
		for _, e := range all {
			joined += e.Raw
		}
		if fmt.Sprint(all) != fmt.Sprint(slowly) || err == nil && joined != stream {
			t.Errorf("%+v, and byte by byte %+v", all, slowly)
		}
	})
}
