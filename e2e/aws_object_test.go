//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"testing"
)

func TestAWSObjectStoredCompressedArrivesAsStored(t *testing.T) {
	t.Parallel()
	u := newAWSUser(t)
	var object bytes.Buffer
	packer := gzip.NewWriter(&object)
	fmt.Fprint(packer, "a page")
	_ = packer.Close()
	u.settings(u.serve(u.onlySigned(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("X-Amz-Checksum-Crc32", base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(object.Bytes()))))
		_, _ = w.Write(object.Bytes())
	}), "shop.s3.eu-west-1.amazonaws.com"))
	u.inside("aws s3api get-object --bucket shop --key page page").expect(0, `"ContentEncoding": "gzip"`)
	if u.read("page") != object.String() {
		t.Errorf("got %q", u.read("page"))
	}
}
