package body

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"drawbar/internal/flow"
)

func encode(t *testing.T, coding string, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	var w io.WriteCloser
	switch coding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "lz4":
		w = lz4.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	if _, err := w.Write(content); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func encoded(sent []byte, coding string) *Spool {
	return NewSpool(bytes.NewReader(sent), int64(len(sent)), http.Header{"Content-Encoding": {coding}}, "")
}

var everyCoding = []string{"gzip", "deflate", "br", "zstd", "lz4"}

func TestInspectorsSeeTheDecodedBodyAndTheServerGetsTheOriginal(t *testing.T) {
	content := []byte(strings.Repeat("some text ", 1000))
	for _, coding := range everyCoding {
		sent := encode(t, coding, content)
		spool := encoded(sent, strings.ToUpper(coding))
		if got, err := spool.Bytes(1 << 20); !bytes.Equal(got, content) {
			t.Errorf("%s: decoded %d bytes, %v", coding, len(got), err)
		}
		if got, err := io.ReadAll(spool.Original()); !bytes.Equal(got, sent) {
			t.Errorf("%s: forwarded %d bytes, %v", coding, len(got), err)
		}
	}
}

func TestABombOrABrokenStreamIsAnErrorAndNeverAShortBody(t *testing.T) {
	for _, coding := range everyCoding {
		sent := encode(t, coding, make([]byte, 4<<20))
		if _, err := encoded(sent, coding).Bytes(1 << 20); !errors.Is(err, flow.ErrTooLarge) {
			t.Errorf("%s bomb: got %v", coding, err)
		}
		if got, err := encoded(sent[:len(sent)-3], coding).Bytes(8 << 20); err == nil {
			t.Errorf("%s cut short: got %d bytes and no error", coding, len(got))
		}
	}
	if _, err := encoded([]byte("x"), "lzma").Bytes(10); err == nil || !strings.Contains(err.Error(), "lzma") {
		t.Errorf("unknown coding: got %v", err)
	}
}

func TestWhateverWasInspectedTheWholeBodyIsForwarded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	all := make([]byte, inMemory+3*chunkSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(all)
	for _, size := range []int{1, chunkSize, chunkSize + 1, inMemory, inMemory + 1, len(all)} {
		for _, length := range []int64{-1, int64(size)} {
			dir, content := t.TempDir(), all[:size]
			spool := NewSpool(iotest.HalfReader(bytes.NewReader(content)), length, nil, dir)
			for range 2 {
				want := content[:size-random.IntN(min(size, 2*chunkSize))]
				r, _ := spool.Open()
				if got, _ := io.ReadAll(io.LimitReader(r, int64(len(want)))); !bytes.Equal(got, want) {
					t.Fatalf("size %d: inspection read other bytes", size)
				}
			}
			ctx, stop := context.WithCancel(t.Context())
			go spool.ReadAhead(ctx)
			stop()
			if got, err := io.ReadAll(spool.Original()); !bytes.Equal(got, content) {
				t.Fatalf("size %d: forwarded %d bytes, %v", size, len(got), err)
			}
			if left, _ := os.ReadDir(dir); len(left) > 0 || spool.Close() != nil {
				t.Fatalf("size %d: left %v", size, left)
			}
		}
	}
}

func TestAClientThatBreaksOffIsAnErrorToTheServerToo(t *testing.T) {
	spool := NewSpool(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF)), 8, nil, "")
	_, inspected := spool.Bytes(100)
	_, forwarded := io.ReadAll(spool.Original())
	if !errors.Is(inspected, io.ErrUnexpectedEOF) || !errors.Is(forwarded, io.ErrUnexpectedEOF) {
		t.Errorf("got %v and %v", inspected, forwarded)
	}
}

func TestABombIsMeasuredWithoutBeingKept(t *testing.T) {
	const limit = 128 << 20
	fits, bomb := encode(t, "zstd", make([]byte, inMemory+5)), encode(t, "zstd", make([]byte, limit+1))
	if got, err := encoded(fits, "zstd").Bytes(limit); len(got) != inMemory+5 {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := encoded(bomb, "zstd").Bytes(limit)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, flow.ErrTooLarge) || used > limit*3/4 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}
