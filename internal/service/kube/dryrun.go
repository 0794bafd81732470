package kube

import (
	"net/url"
	"slices"
)

// Field numbers in meta/v1 and policy/v1.
const (
	deleteOptionsDryRun   = 5
	evictionDeleteOptions = 2
)

type deleteOptions struct {
	DryRun []string `json:"dryRun"`
}

// isDry accepts the one value that the server does.
func isDry(values []string) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v string) bool { return v != "All" })
}

// queryIsDry trusts no malformed query: servers of different ages drop different parts of one.
func (c *apiCall) queryIsDry() bool {
	query, err := url.ParseQuery(c.URL.RawQuery)
	return err == nil && isDry(query["dryRun"])
}

func (b payload) deleteIsDry() (bool, error) {
	if b.proto != nil {
		values, err := b.proto.object.texts(deleteOptionsDryRun)
		return isDry(values), err
	}
	var options deleteOptions
	err := b.decode(&options)
	return err == nil && isDry(options.DryRun), err
}

func (b payload) evictionIsDry() (bool, error) {
	if b.proto != nil {
		values, err := b.proto.object.texts(evictionDeleteOptions, deleteOptionsDryRun)
		return isDry(values), err
	}
	var eviction struct {
		Options deleteOptions `json:"deleteOptions"`
	}
	err := b.decode(&eviction)
	return err == nil && isDry(eviction.Options.DryRun), err
}
