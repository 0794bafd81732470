package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func models() fstest.MapFS {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(`{
		"metadata": {"apiVersion": "2020", "endpointPrefix": "shop", "protocol": "rest-json"},
		"operations": {
			"Sell": {"http": {"method": "POST", "requestUri": "/goods/{Id}?sell"}, "input": {"shape": "Documented"}, "endpoint": {"hostPrefix": "till."}},
			"Buy": {"http": {"method": "PUT", "requestUri": "/goods"}, "input": {"shape": "Bare"}, "endpoint": {"hostPrefix": "{Customer}."}}},
		"shapes": {
			"Flag": {"type": "boolean"},
			"Documented": {"members": {"DryRun": {"shape": "Flag", "locationName": "dryRun", "documentation": "<p>Only checks.</p>"}}},
			"Bare": {"members": {"DryRun": {"shape": "Flag"}}}}}`))
	_ = w.Close()
	return fstest.MapFS{
		"endpoints.json":              {Data: []byte(`{"partitions": [{"dnsSuffix": "amazonaws.com", "services": {"shop": {"defaults": {"sslCommonName": "{region}.store.{dnsSuffix}"}}}}]}`)},
		"shop/2010/service-2.json":    {Data: []byte("an old version, never read")},
		"shop/2020/service-2.json.gz": {Data: zipped.Bytes()},
		"shop/2020/endpoint-rule-set-1.json": {Data: []byte(`[
			{"url": "https://shop.{Region}.{PartitionResult#dnsSuffix}", "signingName": "Store"},
			{"url": "https://{Name}.shop.{Region}.amazonaws.com"}, {"url": "https://shop.example.test"}]`)},
	}
}

func TestTableHoldsTheLatestModelAndIsTheSameEachTime(t *testing.T) {
	table, err := build(models(), "1.2.3")
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := build(models(), "1.2.3"); !bytes.Equal(table, again) {
		t.Error("a second run gives other bytes")
	}
	archive, err := zip.NewReader(bytes.NewReader(table), int64(len(table)))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range [][2]string{
		{"index", "botocore 1.2.3: 1 APIs, 2 operations"},
		{"index", "\nshop\trest-json\t2020\t\tshop store\t*.store shop till.shop till.us-east-1.store\n"},
		{"shop", "Buy\t\tPUT /goods\nSell\tbody dryRun\tPOST /goods/{Id}?sell\n"},
	} {
		if got, _ := fs.ReadFile(archive, want[0]); !strings.Contains(string(got), want[1]) {
			t.Errorf("%s lacks %q:\n%s", want[0], want[1], got)
		}
	}
}

func TestBadModelsAreNamed(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"endpoints.json", `{"partitions": [{"dnsSuffix": "aws.example"}]}`, `"aws.example" is new`},
		{"other/2020/service-2.json", "{", "other/2020/service-2.json"},
	} {
		data := models()
		data[c.file] = &fstest.MapFile{Data: []byte(c.content)}
		if _, err := build(data, "1"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("a bad %s gives %v", c.file, err)
		}
	}
}
