package advisory

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnotherRunUsesTheAnswerUntilItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, dir := newOSV(), t.TempDir()
		o.report(againstLeftPad, "X-1", "")
		expect(t, o.client(dir), leftPad, "X-1 unrated")
		o.report(againstLeftPad, "MAL-1", "")
		time.Sleep(answerLifetime - time.Second)
		expect(t, o.client(dir), leftPad, "X-1 unrated")
		if o.requests != 2 {
			t.Errorf("sent %d requests", o.requests)
		}
		time.Sleep(time.Second)
		expect(t, o.client(dir), leftPad, "MAL-1 malware, X-1 unrated")
		if o.requests != 5 {
			t.Errorf("want two more pages and only the new record, got %d requests", o.requests)
		}

		o.records["MAL-1"], o.modified = `"withdrawn":"2026-02-01T00:00:00Z"`, "2026-02-01T00:00:00Z"
		time.Sleep(answerLifetime)
		expect(t, o.client(dir), leftPad, "X-1 unrated")
	})
}

func TestAnOldAnswerComesWithTheErrorWhenOSVIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, dir := newOSV(), t.TempDir()
		o.report(againstLeftPad, "GHSA-1", `"summary":"Malware in left-pad"`)
		expect(t, o.client(dir), leftPad, "GHSA-1 malware")
		time.Sleep(30 * 24 * time.Hour)
		o.always(http.StatusServiceUnavailable, "")
		if found, err := o.client(dir).Check(t.Context(), leftPad); err == nil || describe(found) != "GHSA-1 malware" {
			t.Errorf("got %v, %v", found, err)
		}
	})
}

func TestAnAnswerFromTheFutureOrAnotherServerIsNotUsed(t *testing.T) {
	o, dir := newOSV(), t.TempDir()
	expect(t, o.client(dir), leftPad, "")
	o.report(againstLeftPad, "MAL-1", "")
	expect(t, New(Options{URL: &url.URL{Scheme: "https", Host: "corp.example"}, Transport: o, CacheDir: dir}), leftPad, "MAL-1 malware")
	synctest.Test(t, func(t *testing.T) { // where it is the year 2000
		expect(t, o.client(dir), leftPad, "MAL-1 malware")
	})
}

func TestADamagedCacheChangesNoAnswer(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"empty":     func([]byte) []byte { return nil },
		"cut short": func(b []byte) []byte { return b[:len(b)-3] },
		"altered":   func(b []byte) []byte { return bytes.Replace(b, []byte(`"Malware":true`), []byte(`"Malware":false`), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			o, dir := newOSV(), t.TempDir()
			o.report(againstLeftPad, "MAL-1", "")
			expect(t, o.client(dir), leftPad, "MAL-1 malware")
			files, _ := filepath.Glob(filepath.Join(dir, "*"))
			for _, file := range files {
				content, _ := os.ReadFile(file)
				if err := os.WriteFile(file, damage(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			expect(t, o.client(dir), leftPad, "MAL-1 malware")
			if o.requests == 2 {
				t.Error("nothing was damaged")
			}
			expect(t, o.client(files[0]), leftPad, "MAL-1 malware") // a file, where the folder should be
		})
	}
}

func TestTheCacheIsBoundedAndADisplacedEntryIsAMiss(t *testing.T) {
	c := cache{dir: t.TempDir()}
	keys, first, second := map[string]string{}, "", ""
	for i := range 2 * cacheSlots {
		key := fmt.Sprint(i)
		if other, taken := keys[c.slot(key)]; taken {
			first, second = other, key
		}
		keys[c.slot(key)] = key
	}
	store(c, first, "one")
	store(c, second, "two")
	store(c, "large", strings.Repeat("x", maxEntry))
	if len(keys) > cacheSlots || load[string](c, first).Value != "" || load[string](c, second).Value != "two" || load[string](c, "large").Value != "" {
		t.Errorf("%d slots; %q and %q share one", len(keys), first, second)
	}
}

func TestRunsShareTheCacheAtOnce(t *testing.T) {
	o, dir := newOSV(), t.TempDir()
	for i := range 10 {
		o.report(fmt.Sprintf("npm p%d 1.0.0", i), fmt.Sprint("MAL-", i), "")
	}
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			c := o.client(dir)
			for i := range 30 {
				expect(t, c, Package{"npm", fmt.Sprint("p", i%10), "1.0.0"}, fmt.Sprintf("MAL-%d malware", i%10))
			}
		})
	}
	runs.Wait()
}
