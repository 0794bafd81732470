//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// A database is a real ClickHouse server. Scripts find its URL in $DB.
type database struct {
	*user
	port string
}

func newDatabase(t *testing.T, mode string) *database {
	d := &database{user: newUser(t)}
	d.port = d.freePort()
	d.write("~/db/config.xml", fmt.Sprintf(`<yandex>
<logger><console>1</console><level>warning</level></logger>
<listen_host>127.0.0.1</listen_host><http_port>%s</http_port>
<path>%s/</path><timezone>UTC</timezone><mark_cache_size>5368709120</mark_cache_size>
<profiles><default/></profiles><quotas><default/></quotas>
<users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
</yandex>`, d.port, d.path("~/db")))
	// Debian puts it outside an ordinary user's PATH.
	server := d.start("sh", "-c", `PATH=$PATH:/usr/sbin exec clickhouse-server --config-file="$HOME/db/config.xml"`)
	server.until("it was ready", func() bool { return d.start("curl", "-sf", "http://127.0.0.1:"+d.port+"/ping").wait() == 0 })
	d.settings(fmt.Sprintf(`[[endpoint]]
host = "db.corp.example:8123"
service = "clickhouse"
mode = %q
[network]
connect_to = { "db.corp.example:8123" = "127.0.0.1:%s" }
`, mode, d.port))
	d.restock()
	return d
}

// direct runs a script on the host, past Drawbar.
func (d *database) direct(script string) string {
	d.Helper()
	return d.host("DB=http://127.0.0.1:" + d.port + "/\n" + curlDB + script)
}

func (d *database) guarded(script string) *process {
	d.Helper()
	return d.inside("DB=http://db.corp.example:8123/\n" + curlDB + script)
}

const curlDB = "ch() { curl -sS --fail-with-body \"$@\"; }\n"

func (d *database) restock() {
	d.Helper()
	d.direct(`ch $DB -d 'DROP TABLE IF EXISTS orders'
ch $DB -d 'CREATE TABLE orders (id UInt32) ENGINE = Memory'
ch $DB -d 'INSERT INTO orders VALUES (1)'`)
}

func (d *database) expectRows(want int) {
	d.Helper()
	if got := strings.TrimSpace(d.direct(`ch $DB -d 'SELECT count() FROM orders'`)); got != fmt.Sprint(want) {
		d.Fatalf("orders has %s rows, want %d", got, want)
	}
}

const curlRefused = 22

// Each way in which SQL can travel, as a script that sends $SQL.
var carriers = []string{
	`ch $DB -d "$SQL"`,
	`ch "$DB?query=${SQL%% *}" -d "${SQL#* }"`,
	`ch "$DB?query=/*" -d "SELECT 1 */ $SQL"`,
	`ch $DB -d "/* /* */ $SQL -- */ SELECT 1"`,
	`ch ${DB}any/path -G -XPOST -H 'Content-Length: 0' --data-urlencode "query=$SQL"`,
	`printf %s "$SQL" | gzip | ch $DB -H 'Content-Encoding: gzip' --data-binary @-`,
	`ch "$DB?query=${SQL%% *}" --form-string "query= ${SQL#* }"`,
	// One LZ4 block of literals: a checksum, the method, two sizes, and the length in LZ4's way.
	`byte() { printf '\\%o' "$1"; }; n=${#SQL}
printf "0123456789abcdef\202$(byte $((n+11)))\0\0\0$(byte $n)\0\0\0\360$(byte $((n-15)))%s" "$SQL" |
	ch "$DB?decompress=1&http_native_compression_disable_checksumming_on_decompress=1" --data-binary @-`,
}

func TestClickHouseModesHoldHoweverTheSQLTravels(t *testing.T) {
	t.Parallel()
	for mode, passes := range map[string]struct{ insert, truncate bool }{
		"off":               {insert: true, truncate: true},
		"block-destructive": {insert: true},
		"read-only":         {},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			d := newDatabase(t, mode)
			for _, carrier := range carriers {
				send := func(sql string) *process { return d.guarded("SQL='" + sql + "'\n" + carrier) }
				send("SELECT id + 41 FROM orders").expect(0, "42")

				rows := 1
				if p := send("INSERT INTO orders SELECT 2"); passes.insert {
					p.expect(0)
					rows++
				} else {
					p.expect(curlRefused, "Code: 497. DB::Exception:", "INSERT INTO orders SELECT 2", refusal)
				}
				d.expectRows(rows)

				if p := send("TRUNCATE TABLE orders"); passes.truncate {
					p.expect(0)
					rows = 0
				} else {
					p.expect(curlRefused, "TRUNCATE TABLE orders", refusal)
				}
				d.expectRows(rows)
				d.restock()
			}
		})
	}
}

func TestClickHouseWritesByHEADAreRefused(t *testing.T) {
	t.Parallel()
	d := newDatabase(t, "read-only")
	const insert = `ch -I "$DB?query=INSERT+INTO+orders+VALUES+(2)"`
	d.guarded(insert).expect(curlRefused, "403")
	d.expectRows(1)
	d.direct(insert)
	d.expectRows(2)
}

func TestClickHouseAsksWithTheSQLAndAGrantForWritesDoesNotCoverADrop(t *testing.T) {
	t.Parallel()
	d := newDatabase(t, "ask")
	d.guarded(`ch $DB -d 'SELECT id + 41 FROM orders'`).expect(0, "42")

	p := d.guarded(`ch "$DB?user=default&password=" -d 'INSERT INTO orders VALUES (2)'
seq 3 5000000 | ch "$DB?query=INSERT+INTO+orders+FORMAT+TSV" -XPOST -T -
ch $DB -d '/* tidy up */ DROP TABLE orders'`)
	asked := p.prompt()
	contains(t, asked.Questions[0].Operation, "INSERT INTO orders VALUES")
	contains(t, asked.Questions[0].Detail, "(2)")
	d.expectRows(1)
	d.host("drawbar approvals allow --for run " + asked.ID)

	asked = p.prompt()
	contains(t, asked.Questions[0].Operation, "DROP TABLE orders")
	d.host("drawbar approvals deny " + asked.ID)
	p.expect(curlRefused, "Code: 497. DB::Exception:", refusal)
	d.expectRows(5_000_000)

	p = d.guarded(`ch $DB -d 'TRUNCATE TABLE orders'`)
	d.host("drawbar approvals allow " + p.prompt().ID)
	p.expect(0)
	d.expectRows(0)
}
