package advisory

import (
	"strings"

	cvss20 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// Severity is how grave a vulnerability is.
type Severity int

// The severities. Unrated is that of a report with no rating that we can read.
const (
	Unrated Severity = iota
	Low
	Medium
	High
	Critical
)

func (s Severity) String() string {
	return [...]string{"unrated", "low", "medium", "high", "critical"}[s]
}

// ParseSeverity reads a rating in any case. A word that is none gives [Unrated].
func ParseSeverity(word string) Severity {
	switch strings.ToLower(word) {
	case "low":
		return Low
	case "medium", "moderate":
		return Medium
	case "high":
		return High
	case "critical":
		return Critical
	}
	return Unrated
}

// Reaches reports whether s is at least threshold. Nobody has said that an
// unrated flaw is mild, so it counts as high.
func (s Severity) Reaches(threshold Severity) bool {
	if s == Unrated {
		s = High
	}
	return s >= threshold
}

// rating is an entry of a record's severity list, where Score is a vector and not a number.
type rating struct {
	Type  string `json:"type"`
	Score string `json:"score"`
}

func (r rating) severity() Severity {
	switch {
	case r.Type == "CVSS_V2":
		if vector, err := cvss20.ParseVector(r.Score); err == nil {
			return min(band(vector.BaseScore()), High) // its scale ends there
		}
	case r.Type == "CVSS_V3" && strings.HasPrefix(r.Score, "CVSS:3.0/"):
		if vector, err := cvss30.ParseVector(r.Score); err == nil {
			return band(vector.BaseScore())
		}
	case r.Type == "CVSS_V3":
		if vector, err := cvss31.ParseVector(r.Score); err == nil {
			return band(vector.BaseScore())
		}
	case r.Type == "CVSS_V4":
		if vector, err := cvss40.ParseVector(r.Score); err == nil {
			return band(vector.Score())
		}
	}
	return Unrated
}

func band(score float64) Severity {
	switch {
	case score >= 9:
		return Critical
	case score >= 7:
		return High
	case score >= 4:
		return Medium
	}
	return Low
}
