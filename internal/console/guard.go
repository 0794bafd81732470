package console

import (
	"crypto/subtle"
	"embed"
	"io/fs"
	"net"
	"net/http"
	"path"
)

// With no Trusted Types policy allowed, the page cannot turn a string into markup or script.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var defences = map[string]string{
	"Content-Security-Policy":      contentPolicy,
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin", // under "no-referrer", a browser may send our own Origin as "null"
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Cache-Control":                "no-store",
}

// guarded stands before every route. A name that an attacker's DNS points here fails on Host, and
// another page fails on Origin. That includes one on another loopback port, which an agent can serve.
func guarded(address string, next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(address)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range defences {
			w.Header().Set(name, value)
		}
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		opened := reads && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
		switch {
		case r.Host != address && r.Host != "localhost:"+port:
			fail(w, http.StatusMisdirectedRequest, "the console answers only at "+address)
		case origin != "http://"+r.Host && (origin != "" || !reads), site != "" && site != "same-origin" && site != "none" && !opened:
			fail(w, http.StatusForbidden, "the console answers only its own page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// behindToken takes the token from a header. A cookie would also go to every other port of 127.0.0.1.
func behindToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, "the token is missing or wrong\nhint: open the link that `drawbar console` printed")
			return
		}
		next.ServeHTTP(w, r)
	})
}

//go:embed web
var web embed.FS

// The system's own table of types may be wrong, and a browser runs no module that has the wrong type.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// page serves the page's files. They hold no data, and so need no token.
func page() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := "web" + r.URL.Path
		if r.URL.Path == "/" {
			name += "index.html"
		}
		content, err := fs.ReadFile(web, name)
		if contentType := contentTypes[path.Ext(name)]; err != nil || contentType == "" {
			fail(w, http.StatusNotFound, "there is no such page")
		} else {
			w.Header().Set("Content-Type", contentType)
			_, _ = w.Write(content) // the browser may have gone
		}
	})
}
