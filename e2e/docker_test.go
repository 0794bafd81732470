//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

// A registry is a real docker-registry, and a user with an image to push to it.
type registry struct {
	*user
	addr string // for looking at its state from outside the sandbox
	http.Handler
}

func newRegistry(t *testing.T) registry {
	u := newUser(t)
	addr := "127.0.0.1:" + u.freePort()
	u.write("~/registry/config.yml", fmt.Sprintf(`version: 0.1
log: {level: error}
storage: {filesystem: {rootdirectory: %q}, delete: {enabled: true}}
http: {addr: %q, relativeurls: true}
`, u.path("~/registry/data"), addr))
	server := u.start("docker-registry", "serve", u.path("~/registry/config.yml"))
	server.until("it was ready", func() bool { return u.start("crane", "catalog", addr).wait() == 0 })
	u.writeImage()
	return registry{u, addr, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})}
}

// writeImage makes ./image, an OCI layout of one image for two platforms, with three layers each.
func (u *user) writeImage() {
	blob := func(mediaType, content, more string) string {
		sum := sha256.Sum256([]byte(content))
		u.write(fmt.Sprintf("image/blobs/sha256/%x", sum), content)
		return fmt.Sprintf(`{"mediaType":"application/vnd.oci.image.%s","digest":"sha256:%x","size":%d%s}`, mediaType, sum, len(content), more)
	}
	var manifests []string
	for _, arch := range []string{"amd64", "arm64"} {
		var layers, ids []string
		for n := range 3 {
			u.write("layer/file", fmt.Sprint(arch, n))
			u.host("tar -C layer -cf layer.tar file && gzip -kf layer.tar")
			layers = append(layers, blob("layer.v1.tar+gzip", u.read("layer.tar.gz"), ""))
			ids = append(ids, fmt.Sprintf(`"sha256:%x"`, sha256.Sum256([]byte(u.read("layer.tar")))))
		}
		platform := fmt.Sprintf(`"architecture":%q,"os":"linux"`, arch)
		config := blob("config.v1+json", fmt.Sprintf(`{%s,"rootfs":{"type":"layers","diff_ids":[%s]}}`, platform, strings.Join(ids, ",")), "")
		manifests = append(manifests, blob("manifest.v1+json",
			fmt.Sprintf(`{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","config":%s,"layers":[%s]}`,
				config, strings.Join(layers, ",")), `,"platform":{`+platform+`}`))
	}
	const index = `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","manifests":[%s]}`
	u.write("image/index.json", fmt.Sprintf(index, blob("index.v1+json", fmt.Sprintf(index, strings.Join(manifests, ",")), "")))
	u.write("image/oci-layout", `{"imageLayoutVersion":"1.0.0"}`)
}

// tags is empty for a repository that does not exist.
func (r registry) tags(repository string) string {
	listing := r.start("crane", "ls", r.addr+"/"+repository)
	if listing.wait() != 0 {
		return ""
	}
	return listing.output.String()
}

// A question that the test does not expect ends in a refusal, not a long wait.
const briefConsent = "[consent]\ntimeout = \"20s\"\n"

func TestRegistryClientsPullFreelyPushWithOnePromptAndDeleteOnlyIfApproved(t *testing.T) {
	t.Parallel()
	const skopeo = "skopeo --insecure-policy --tmpdir /tmp "
	for name, client := range map[string]struct{ push, pull, remove string }{
		"skopeo": {
			skopeo + "copy --all oci:image docker://images.test/acme/shop:%s",
			skopeo + "copy --all docker://images.test/acme/shop:v1 oci:pulled",
			skopeo + "delete docker://images.test/acme/shop:v1",
		},
		"crane": {
			"crane push image images.test/acme/shop:%s",
			"crane pull --format=oci images.test/acme/shop:v1 pulled",
			"crane delete images.test/acme/shop@$(crane digest images.test/acme/shop:v1)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegistry(t)
			r.settings(briefConsent + "[[endpoint]]\nhost = \"images.test\"\nservice = \"docker\"\n" + r.serve(r, "images.test"))
			run := func(script string) *console { return r.console("drawbar", "run", "--", "sh", "-ec", script) }
			const firstPrompt = "push an image to acme/shop (its tag is not known yet"

			c := run(fmt.Sprintf(client.push, "v1"))
			c.answer(firstPrompt, deny)
			c.expect(1, refusal)
			lacks(t, r.host("find ~/registry"), "acme")

			// The yes ends with the tag, so the next push asks again.
			c = run(fmt.Sprintf(client.push+"; "+client.push, "v1", "v2"))
			c.answer(firstPrompt, allowOnce)
			c.answer("push acme/shop", deny)
			c.expect(1, refusal)
			if tags := r.tags("acme/shop"); tags != "v1\n" {
				t.Fatalf("the tags are %q", tags)
			}

			r.inside(client.pull).expect(0)
			r.host("diff -r image/blobs pulled/blobs")

			c = run(client.remove)
			c.answer("delete acme/shop@sha256:", deny)
			c.expect(1, refusal)
			contains(t, r.tags("acme/shop"), "v1")

			c = run(client.remove)
			c.answer("delete acme/shop@sha256:", allowOnce)
			c.expect(0)
			lacks(t, r.tags("acme/shop"), "v1")
		})
	}
}

// The names are made up, under Docker's domains.
func TestAPullFromDockerHubAsksNothingThroughLogInAndRedirects(t *testing.T) {
	t.Parallel()
	const images, tokens, downloads = "images.docker.io", "tokens.docker.io", "layers.cloudfront.docker.com"
	r := newRegistry(t)
	r.host("crane push image " + r.addr + "/acme/shop:v1")
	r.write("~/.docker/config.json", `{"auths":{"`+images+`":{"identitytoken":"made-up"}}}`)
	r.settings(briefConsent + r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.Host == tokens && req.PostFormValue("refresh_token") == "made-up":
			fmt.Fprint(w, `{"access_token":"pass"}`)
		case req.Host != downloads && req.Header.Get("Authorization") != "Bearer pass":
			w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+tokens+`/token",service="images"`)
			w.WriteHeader(http.StatusUnauthorized)
		case req.Host == images && strings.Contains(req.URL.Path, "/blobs/"):
			http.Redirect(w, req, "https://"+downloads+req.URL.Path+"?Signature=made-up", http.StatusTemporaryRedirect)
		default:
			r.ServeHTTP(w, req)
		}
	}), images, tokens, downloads))
	r.inside("crane pull --format=oci " + images + "/acme/shop:v1 pulled").expect(0)
	r.host("diff -r image/blobs pulled/blobs")
}
