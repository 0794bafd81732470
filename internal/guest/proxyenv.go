package guest

import (
	"net/url"
	"strings"
)

// ProxyEnv returns the variables that send clients through the proxy and make
// them accept its CA. caFile holds that CA alone, and bundleFile every root that
// clients should trust. javaTrustStore is a PKCS #12 file with no password, or "".
func ProxyEnv(proxyURL, caFile, bundleFile, javaTrustStore string) []string {
	env := []string{
		// For Node's own fetch. Node 22 then warns at every start, and the option
		// that silences one warning stops older versions from starting at all.
		"NODE_USE_ENV_PROXY=1", "NODE_NO_WARNINGS=1",
		// Gemini CLI sends a request again after 60 s, while a person may still be thinking about it.
		"GEMINI_API_HEADERS_TIMEOUT_MS=1800000",
	}
	set := func(value string, names ...string) {
		for _, name := range names {
			env = append(env, name+"="+value)
		}
	}
	set(proxyURL, "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
	// These add to a client's own roots.
	set(caFile, "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "DENO_CERT")
	// These replace them. A package manager reaches only the proxy, and npm parses its file for each connection.
	set(caFile, "npm_config_cafile", "PIP_CERT", "CARGO_HTTP_CAINFO")
	set(bundleFile, "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE",
		"AWS_CA_BUNDLE", "CONDA_SSL_VERIFY", "NIX_SSL_CERT_FILE",
		"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE")
	if options := javaOptions(proxyURL, javaTrustStore); options != "" {
		set(options, "JAVA_TOOL_OPTIONS")
	}
	return env
}

// javaOptions leaves out a password in proxyURL: Java prints these options, and has none for it.
func javaOptions(proxyURL, trustStore string) string {
	var options []string
	if proxy, err := url.Parse(proxyURL); err == nil && proxy.Port() != "" {
		for _, scheme := range []string{"http", "https"} {
			options = append(options, "-D"+scheme+".proxyHost="+proxy.Hostname(), "-D"+scheme+".proxyPort="+proxy.Port())
		}
	}
	if trustStore != "" {
		if strings.ContainsAny(trustStore, " \t\n'\"") { // the JVM knows quotes, but no escapes
			trustStore = `"` + strings.ReplaceAll(trustStore, `"`, `"'"'"`) + `"`
		}
		options = append(options, "-Djavax.net.ssl.trustStore="+trustStore, "-Djavax.net.ssl.trustStoreType=PKCS12")
	}
	return strings.Join(options, " ")
}
