package sql_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/service/aws/sql"
)

var statements = map[flow.Effect][]string{
	flow.Read: {
		"SELECT * FROM orders WHERE note = 'DROP TABLE x; it''s fine'",
		`select "delete" from "t"."i" where id in (1, 2)`,
		"(SELECT count(*), max(a) FROM t) UNION (SELECT 1, 2)",
		"WITH recent AS (SELECT * FROM t) SELECT replace(a, 'x', 'y'), truncate(b, 2) FROM recent",
		"/* DELETE */ SELECT 1 -- DROP\n",
		"SELECT deleted_at, $1, :name FROM t",
		"SELECT * FROM generate_series(1, 3) AS g(n)",
		"SHOW CREATE TABLE t",
		"EXPLAIN DELETE FROM t",
	},
	flow.Write: {
		"INSERT INTO t VALUE {'a': 'DELETE'}",
		"UPDATE t REMOVE a WHERE id = 1",
		"SELECT * INTO backup FROM t",
		"SELECT 1into backup",
		"SELECT * FROM t FOR UPDATE",
		"SELECT pg_terminate_backend(1)",
		`SELECT "pg_terminate_backend"(1)`,
		"SELECT mine.count(1)",
		"SELECT @a := 1",
		"WITH n AS (INSERT INTO t VALUES (1) RETURNING *) SELECT * FROM n",
		"CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE)",
		"ALTER TABLE t ALTER a DROP NOT NULL",
		"GRANT SELECT, DELETE, TRUNCATE ON t TO app",
		"CALL tidy()",
		"FROBNICATE t",
	},
	flow.Destructive: {
		"delete from t",
		"SELECT 1; DROP TABLE t",
		"TRUNCATE t",
		"WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
		"EXPLAIN ANALYZE DELETE FROM t",
		"EXPLAIN (ANALYZE) DELETE FROM t",
		"MERGE INTO t USING u ON t.a = u.a WHEN MATCHED THEN DELETE",
		"ALTER TABLE t DROP COLUMN a",
		"CREATE OR REPLACE VIEW v AS SELECT 1",
		"INSERT OVERWRITE t SELECT 1",
		"EXECUTE IMMEDIATE 'DROP TABLE t'",
		"DO 'BEGIN DELETE FROM t; END'",
		"UNLOAD ('select 1') TO 's3://b/' CLEANPATH",
		// Each hides its second statement from some dialect.
		`SELECT 'a\'; DROP TABLE t; -- '` + "\n",
		`SELECT 'a\''; DROP TABLE t; -- '` + "\n",
		`SELECT E'\'', '\'; DROP TABLE t; -- '` + "\n",
		"SELECT $a$'$a$; DROP TABLE t; -- '\n",
		"SELECT 1 /* /* */ ' */; DROP TABLE t; -- '\n",
		"SELECT 1 /* /* */; DROP TABLE t; -- */\n",
		"SELECT 1 /*!50000 ; DROP TABLE t */",
		"SELECT 1 # '\n; DROP TABLE t; -- '\n",
		"SELECT 1--1; DROP TABLE t\n",
		"SELECT 1 -- \r; DROP TABLE t\n",
		"SELECT `'`; DROP TABLE t; -- '\n",
	},
}

func TestStatementsAreClassedByTheirWorstReading(t *testing.T) {
	for want, texts := range statements {
		for _, text := range texts {
			if got, err := sql.Effect(text); got != want || err != nil {
				t.Errorf("%q is %v, want %v: %v", text, got, want, err)
			}
		}
	}
}

func TestUnreadableTextIsDestructive(t *testing.T) {
	for _, text := range []string{"SELECT 'a", "SELECT 1 /*", `SELECT "a`} {
		if got, err := sql.Effect(text); got != flow.Destructive || err == nil {
			t.Errorf("%q is %v: %v", text, got, err)
		}
	}
	if _, err := sql.Effect("SELECT 1" + strings.Repeat(" ", 1<<20)); !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestScriptIsNoMilderThanAnyOfItsStatements(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		script, worst := "", flow.Read
		for range 1 + random.IntN(3) {
			effect := flow.Effect(random.IntN(3))
			script += statements[effect][random.IntN(len(statements[effect]))] + []string{";", " ;\n", "/* ; */;"}[random.IntN(3)]
			worst = min(worst, effect)
		}
		if got, _ := sql.Effect(script); got != worst {
			t.Fatalf("%q is %v, want %v", script, got, worst)
		}
	}
}

func TestPasswordsAreHiddenAndStatementsAreNot(t *testing.T) {
	for text, want := range map[string]string{
		"CREATE USER a IDENTIFIED WITH plugin BY 'x'":        "CREATE USER a IDENTIFIED WITH plugin BY '(hidden)'",
		"COPY t FROM 's3://b' CREDENTIALS 'key=x;secret=y'":  "COPY t FROM 's3://b' CREDENTIALS '(hidden)'",
		"UPDATE u SET password = 'it''s' WHERE name = 'a'":   "UPDATE u SET password = '(hidden)' WHERE name = 'a'",
		"SELECT 'password '; DROP TABLE t; SELECT ''":        "SELECT 'password '; DROP TABLE t; SELECT ''",
		`ALTER USER a PASSWORD '\'; DROP TABLE t; SELECT ''`: `ALTER USER a PASSWORD '\'; DROP TABLE t; SELECT ''`,
	} {
		if got := sql.Conceal(text); got != want {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
}

func FuzzEffect(f *testing.F) {
	for _, texts := range statements {
		for _, text := range texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		sql.Conceal(text)
		if effect, err := sql.Effect(text); err != nil && effect != flow.Destructive {
			t.Errorf("%q is %v with %v", text, effect, err)
		}
		if effect, _ := sql.Effect("DROP TABLE t;" + text); effect != flow.Destructive {
			t.Errorf("%q undoes a DROP before it", text)
		}
	})
}
