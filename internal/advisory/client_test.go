package advisory

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPackagesAreNamedAsOSVNamesThem(t *testing.T) {
	for spelled, p := range map[string]Package{
		"npm @Acme/JSONStream 1.0.0-rc.1":        {"npm", "@Acme/JSONStream", "1.0.0-rc.1"},
		"PyPI zope-interface 5.0":                {"pypi", "Zope._Interface", "5.0"},
		"Go made.example/Big 2.0.0+incompatible": {"go", "made.example/Big", "v2.0.0+incompatible"},
		"pkg:cargo/Some_crate  0.1.0":            {"cargo", "Some_crate", "0.1.0"},
	} {
		o := newOSV()
		o.report(spelled, "X-1", "")
		expect(t, o.client(""), p, "X-1 unrated")
	}
}

func TestAnIncompletePackageIsAnErrorAndIsNotSent(t *testing.T) {
	o := newOSV()
	for _, p := range []Package{{"maven", "a", "1"}, {"npm", "", "1"}, {"npm", "a", ""}, {"npm", "\xff", "1"}, {"npm", strings.Repeat("a", 2000), "1"}} {
		if _, err := o.client("").Check(t.Context(), p); err == nil || o.requests > 0 {
			t.Errorf("%.30q: got %v after %d requests", p, err, o.requests)
		}
	}
}

func TestTheAPIMayBeBelowAPath(t *testing.T) {
	o := newOSV()
	o.report(againstLeftPad, "X:1", "")
	var asked []string
	o.instead = func(r *http.Request) (*http.Response, error) { asked = append(asked, r.URL.String()); return nil, nil }
	expect(t, New(Options{URL: &url.URL{Scheme: "https", Host: "corp.example", Path: "/osv/"}, Transport: o}), leftPad, "X:1 unrated")
	if want := []string{"https://corp.example/osv/v1/querybatch", "https://corp.example/osv/v1/vulns/X:1"}; !slices.Equal(asked, want) {
		t.Errorf("asked %q", asked)
	}
}

func TestEveryPageIsReadAndOnlyUnfinishedQueriesAreSentAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOSV()
		o.report(againstLeftPad, "X-1", "")
		o.report(againstLeftPad, "", "")
		o.report(againstLeftPad, "MAL-1", "")
		o.report("npm short 1.0.0", "X-2", "")
		found, err := o.client("").CheckAll(t.Context(), []Package{{"npm", "short", "1.0.0"}, leftPad, {"npm", "clean", "1.0.0"}})
		if err != nil || describe(found[0]) != "X-2 unrated" || describe(found[1]) != "MAL-1 malware, X-1 unrated" || len(found[2]) > 0 {
			t.Errorf("got %v, %v", found, err)
		}
		if !slices.Equal(o.batches, []int{3, 1, 1}) {
			t.Errorf("sent batches of %v", o.batches)
		}
	})
}

func TestConcurrentLookUpsShareBatchesWithinOSVsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOSV()
		c := o.client("")
		for i := range 1200 {
			o.report(fmt.Sprintf("npm p%d 1.0.0", i), fmt.Sprint("X-", i), "")
		}
		for i := range 2400 {
			go expect(t, c, Package{"npm", fmt.Sprint("p", i/2), "1.0.0"}, fmt.Sprintf("X-%d unrated", i/2))
		}
		time.Sleep(time.Second)
		if slices.Sort(o.batches); !slices.Equal(o.batches, []int{200, 1000}) {
			t.Errorf("sent batches of %v", o.batches)
		}
	})
}

func TestACallerThatLeavesDoesNotSpoilTheBatch(t *testing.T) {
	o := newOSV()
	o.report(againstLeftPad, "MAL-1", "")
	c := o.client("")
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.Check(gone, leftPad); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, c, leftPad, "MAL-1 malware")
}

func TestABadAnswerIsAnErrorAndIsNotCached(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, ``, "malformed"},
		{200, `<html>Sign in</html>`, "malformed"},
		{200, `{}`, "0 results for 1 queries"},
		{200, `null`, "0 results for 1 queries"},
		{200, `{"results":[{},{}]}`, "2 results for 1 queries"},
		{200, `{"results":[null]}`, "malformed"},
		{200, `{"results":[{"vulns":[{}]}]}`, "malformed"},
		{200, `{"results":[{"vulns":"none"}]}`, "malformed"},
		{200, `{"results":[{"vulns":[{"id":"MAL-1"}],"vulns":[]}]}`, "malformed"},
		{200, `{"results":[{}]`, "malformed"},
		{200, `{"results":[{"next_page_token":"again"}]}`, "more than 100 pages"},
		{200, `{"results":[{}]}` + strings.Repeat(" ", maxReply), "larger than 32 MiB"},
		{302, `{"results":[{}]}`, "status 302"},
		{400, `{"code":3,"message":"Invalid\u001b ecosystem."}`, `status 400: "Invalid\x1b ecosystem."`},
		{429, ``, "status 429"},
		{503, ``, "status 503"},
	} {
		synctest.Test(t, func(t *testing.T) {
			o, dir := newOSV(), t.TempDir()
			o.report(againstLeftPad, "MAL-1", "")
			o.always(c.status, c.body)
			if _, err := o.client(dir).Check(t.Context(), leftPad); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%.60s: got %v, want %q", c.body, err, c.want)
			}
			o.instead = nil
			expect(t, o.client(dir), leftPad, "MAL-1 malware")
		})
	}
}

func TestARecordThatCannotBeReadFailsOnlyItsPackageAndMalwareStillShows(t *testing.T) {
	o := newOSV()
	o.affected[againstLeftPad] = []string{"MAL-1"}
	o.report("npm garbled 1.0.0", "X-1", `"severity":"HIGH"`)
	c := o.client("")
	if found, err := c.Check(t.Context(), leftPad); err == nil || describe(found) != "MAL-1 malware" {
		t.Errorf("got %v, %v", found, err)
	}
	if found, err := c.Check(t.Context(), Package{"npm", "garbled", "1.0.0"}); err == nil {
		t.Errorf("got %v", found)
	}
	expect(t, c, Package{"npm", "clean", "1.0.0"}, "")
}

func TestOneFailureIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newOSV()
		o.report(againstLeftPad, "X-1", "")
		o.instead = func(*http.Request) (*http.Response, error) {
			o.instead = nil
			return reply(http.StatusBadGateway, ""), nil
		}
		expect(t, o.client(""), leftPad, "X-1 unrated")
	})
}

func TestASilentServerDelaysAnInstallOnceAndIsAskedAgainLater(t *testing.T) {
	for name, passTime := range map[string]func(*testing.T, *Client){
		"after a pause": func(*testing.T, *Client) { time.Sleep(installPause + time.Second) },
		"during a long install": func(t *testing.T, c *Client) {
			for range longestOutage / time.Second {
				_, _ = c.Check(t.Context(), leftPad)
				time.Sleep(time.Second)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o := newOSV()
				o.instead = func(r *http.Request) (*http.Response, error) { <-r.Context().Done(); return nil, r.Context().Err() }
				c := o.client("")
				for i := range 100 {
					if _, err := c.Check(t.Context(), Package{"npm", fmt.Sprint("p", i), "1.0.0"}); !errors.Is(err, context.DeadlineExceeded) {
						t.Fatalf("got %v", err)
					}
					time.Sleep(time.Second)
				}
				if o.requests != 1 {
					t.Errorf("sent %d requests", o.requests)
				}
				o.instead = nil
				passTime(t, c)
				expect(t, c, leftPad, "")
			})
		})
	}
}
