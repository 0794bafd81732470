// Package gitleaks holds the rule set of the gitleaks project as plain data, under the
// licence in this folder. Its own packages would bring in a settings framework and
// compile every rule at start-up. To renew the data, change the version below.
package gitleaks

//go:generate go run ./generate v8.30.1

// A Rule describes one kind of secret.
type Rule struct {
	ID       string
	Keywords []string // in lower case; one of them stands near every match
	Regex    string   // the first group that matches is the secret, or else the whole match
	Entropy  float64  // that the secret must exceed, in bits a character
	Path     string   // that the file's name must match, if any
	// Labelled says that the secret is told by the name before it, and not by its own form.
	Labelled bool
	Allow    []Allow
}

// An Allow lists matches that are no secrets. Any one entry is enough.
type Allow struct {
	Target    string // what Regexes are tried on: "match", "line", or else the secret
	Regexes   []string
	Stopwords []string // in lower case; looked for in the secret
}
