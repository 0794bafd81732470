package models

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxIdleTries = 3 // in a row that bring no new byte
	retryPause   = 250 * time.Millisecond
)

type download struct {
	*file
	url *url.URL
}

// partFile is named by the version too, so that one commit's bytes are never resumed as another's.
func (s *Store) partFile(o *order, d download) string {
	return filepath.Join(s.partial(o.name), o.Version+"-"+d.Name)
}

// fetch completes and verifies the file at path. A file that is merely short is kept for the next try.
func (d download) fetch(ctx context.Context, client *http.Client, from origin, path string) error {
	resumed := fileSize(path) > 0
	for idle, most := 0, fileSize(path); fileSize(path) < d.Size; {
		err := d.extend(ctx, client, from, path)
		if err == nil {
			break
		}
		if idle++; fileSize(path) > most {
			idle, most = 0, fileSize(path)
		}
		if _, ok := errors.AsType[passing](err); !ok || idle >= maxIdleTries {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(idle) * retryPause):
		}
	}
	err := cmp.Or(d.verify(path), checkContent(path))
	if err == nil {
		return nil
	}
	if removing := os.Remove(path); removing != nil {
		return errors.Join(err, removing)
	}
	if resumed { // the fault may be in what an earlier pull left
		return d.fetch(ctx, client, from, path)
	}
	return err
}

// extend appends the rest of the file to path.
func (d download) extend(ctx context.Context, client *http.Client, from origin, path string) error {
	offset := fileSize(path)
	reply, err := from.get(ctx, client, d.url, offset)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, flags := bufio.NewReader(reply.Body), os.O_APPEND
	if reply.StatusCode == http.StatusOK { // a server may ignore the range
		head, err := body.Peek(headSize)
		if webPage().Match(head) {
			return errWebPage(reply)
		}
		if len(head) == 0 && err != io.EOF {
			return err
		}
		offset, flags = 0, os.O_TRUNC
	} else if !strings.HasPrefix(reply.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
		_ = os.Remove(path) // or the next try fails in the same way
		return passing{errors.New("the server sent the wrong part of it")}
	}
	if reply.StatusCode == http.StatusOK && reply.ContentLength >= 0 && reply.ContentLength != d.Size {
		return fmt.Errorf("it has %d bytes on the server, not the pinned %d", reply.ContentLength, d.Size)
	}
	part, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(part, body, d.Size-offset); errors.Is(err, io.EOF) {
		err = passing{io.ErrUnexpectedEOF}
	}
	return cmp.Or(err, part.Sync(), part.Close())
}

// fileSize returns 0 for a file that is not there.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// create writes a new file through to the disk.
func create(path string, write func(io.Writer) error) error {
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(write(target), target.Sync(), target.Close())
}
