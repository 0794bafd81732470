package body

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

func smallBudget() *Budget {
	return &Budget{heads: newPool(1 << 20), wholes: newPool(3 << 20), decoders: newPool(1), wait: maxWait}
}

func (b *Budget) spool(ctx context.Context, t *testing.T, sent []byte, coding string) *Spool {
	s := b.NewSpool(ctx, bytes.NewReader(sent), int64(len(sent)), http.Header{"Content-Encoding": {coding}}, t.TempDir())
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestBodiesGoToDiskOnceMemoryIsTaken(t *testing.T) {
	b, content := smallBudget(), bytes.Repeat([]byte("abc"), 200<<10)
	for i, wantOnDisk := range []bool{false, true, true} {
		s := b.spool(t.Context(), t, content, "")
		whole, err := s.Bytes(1 << 20)
		sent, _ := io.ReadAll(s.Original())
		if !bytes.Equal(whole, content) || !bytes.Equal(sent, content) || (s.kept.file != nil) != wantOnDisk {
			t.Errorf("body %d: read %d, sent %d, file %v, %v", i, len(whole), len(sent), s.kept.file, err)
		}
	}
}

func TestABodyWaitsForMemoryAndSmallOnesPassIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, large := smallBudget(), make([]byte, 2<<20)
		first, second, done := b.spool(t.Context(), t, large, ""), b.spool(t.Context(), t, large, ""), make(chan error, 1)
		_, _ = first.Bytes(MaxSpooled)
		go func() { _, err := second.Bytes(MaxSpooled); done <- err }()
		synctest.Wait()
		if _, err := b.spool(t.Context(), t, large[:512<<10], "").Bytes(MaxSpooled); err != nil || len(done) > 0 {
			t.Fatalf("the small body got %v, and %d large ones passed", err, len(done))
		}
		_ = first.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func TestABodyThatWaitedInVainNamesTheLimitAndCannotBeSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := smallBudget()
		s := b.spool(t.Context(), t, bytes.Repeat([]byte("0,"), 40_000), "") // short, but heavy once parsed
		if _, err := s.Bytes(MaxSpooled); !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "the limit is 512 MiB") {
			t.Errorf("got %v", err)
		}
		if sent, err := io.ReadAll(s.Original()); len(sent) > 0 || !errors.Is(err, ErrBusy) || s.Busy() == nil {
			t.Errorf("sent %d bytes, %v", len(sent), err)
		}
	})
}

func TestDecodersTakeTurnsAndAClientThatLeavesStopsWaiting(t *testing.T) {
	b, sent := smallBudget(), encode(t, "zstd", []byte("text"))
	first := b.spool(t.Context(), t, sent, "zstd")
	open, _ := first.Open()
	if text, err := first.Bytes(100); string(text) != "text" {
		t.Fatalf("beside its own open reader, the body gave %q, %v", text, err)
	}
	left, leave := context.WithCancel(t.Context())
	leave()
	if _, err := b.spool(left, t, sent, "zstd").Open(); !errors.Is(err, errNoDecoder) {
		t.Errorf("got %v", err)
	}
	_ = open.Close()
	if _, err := b.spool(t.Context(), t, sent, "zstd").Bytes(100); err != nil {
		t.Error(err)
	}
}

func TestManyBodiesAtOnceAllPassAndGiveEverythingBack(t *testing.T) {
	b, content := smallBudget(), bytes.Repeat([]byte("abcd"), 300<<10)
	var all sync.WaitGroup
	for _, coding := range []string{"", "gzip", "zstd"} {
		sent := content
		if coding != "" {
			sent = encode(t, coding, content)
		}
		for range 8 {
			s := b.spool(t.Context(), t, sent, coding)
			all.Go(func() {
				defer s.Close()
				if got, err := s.Bytes(MaxSpooled); !bytes.Equal(got, content) {
					t.Errorf("%q: got %d bytes, %v", coding, len(got), err)
				}
			})
		}
	}
	all.Wait()
	if b.heads.free != 1<<20 || b.wholes.free != 3<<20 || b.decoders.free != 1 {
		t.Errorf("free: %d, %d and %d", b.heads.free, b.wholes.free, b.decoders.free)
	}
}
