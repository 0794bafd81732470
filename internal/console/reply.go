package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

const maxRequest = 16 << 10

// A statusError is an error that is not the console's own failure.
type statusError struct {
	status int
	error
}

func badRequest(format string, args ...any) error {
	return statusError{http.StatusBadRequest, fmt.Errorf(format, args...)}
}

// conflict marks an action that could not be done in the state that things are in. It returns nil for nil.
func conflict(err error) error {
	if err == nil {
		return nil
	}
	return statusError{http.StatusConflict, err}
}

// answering sends what read returns as JSON.
func answering(read func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := read(r)
		if known, ok := errors.AsType[statusError](err); ok {
			fail(w, known.status, err.Error())
		} else if err != nil {
			fail(w, http.StatusInternalServerError, err.Error())
		} else {
			send(w, http.StatusOK, value)
		}
	}
}

// acting is [answering] for a request whose body is JSON.
func acting[T any](act func(context.Context, T) (any, error)) http.HandlerFunc {
	return answering(func(r *http.Request) (any, error) {
		var order T
		decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, maxRequest))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&order); err != nil {
			return nil, badRequest("read the request: %w", err)
		}
		return act(r.Context(), order)
	})
}

func fail(w http.ResponseWriter, status int, message string) {
	send(w, status, map[string]string{"error": message})
}

func send(w http.ResponseWriter, status int, value any) {
	encoded, err := json.Marshal(value)
	if err != nil {
		fail(w, http.StatusInternalServerError, err.Error())
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encoded) // the browser may have gone
}

// problem words an error that leaves the rest of a reply worth showing.
func problem(errs ...error) string {
	if err := errors.Join(errs...); err != nil {
		return err.Error()
	}
	return ""
}

// list makes nil an empty list in JSON.
func list[T any](items []T) []T { return append([]T{}, items...) }
